import numpy as np
import tifffile

import ctc
from tests.cases import save, save_result, strip


def assert_faults(found, *expected):
    for text in expected:
        assert sum(text in fault for fault in found) == 1, (text, found)
    assert len(found) == len(expected), found


def test_every_breach_of_the_table_in_one_run(tmp_path):
    masks = strip("123.", "1.34", "1235")
    tracks = [(1, 0, 2, 0), (1, 0, 2, 0), (2, 0, 2, 0), (3, 0, 1, 9), (4, 1, 1, 1), (6, 2, 1, 0)]
    save_result(tmp_path, masks, [*tracks, (0, 5, 4_000_000_000, 0), ("x",)])
    assert_faults(
        ctc.validate(tmp_path),
        "res_track.txt: line 8",
        "res_track.txt: label 1 has 2 lines",
        "label 3 has the unknown parent 9",
        "label 4 begins in frame 1, but its parent 1 lasts until frame 2",
        "label 6 ends in frame 1, before it begins in frame 2",
        "label 0 cannot be a track",
        "label 0 spans frames 5 to 4000000000",
        "mask001.tif: frame 1 lacks label 2",
        "mask002.tif: frame 2 has label 3, outside its track's frames",
        "mask002.tif: frame 2 has label 5, which the track table lacks",
    )


def test_every_breach_of_the_files_in_one_run(tmp_path):
    masks = strip(*"1" * 9)
    save(tmp_path / "01", masks[:8], "t{:03}.tif")
    result = save_result(tmp_path / "01_RES", masks, [(1, 0, 8, 0)])
    (result / "mask000.tif").unlink()
    (result / "mask001.tif").write_bytes(b"II*")
    tifffile.imwrite(result / "mask002.tif", masks[0].astype(np.int32))
    tifffile.imwrite(result / "mask003.tif", masks[0, 1:])
    (result / "mask004.tif").rename(result / "mask0004.tif")
    tifffile.imwrite(result / "mask005.tiff", masks[0])
    (result / "._mask006.tif").write_bytes(b"junk")
    assert_faults(
        ctc.validate(result),
        "no mask for frame 0",
        "mask001.tif: not a readable image",
        "mask002.tif: is int32, not uint16",
        "mask003.tif: frame 3 is 5×6, not 6×6",
        "mask0004.tif: frame 4 is not padded",
        "mask005.tiff: expected a name like",
        "mask005.tiff: frame 5 is also in mask005.tif",
        "mask008.tif: frame 8 is beyond the sequence's 8 frames",
    )


def test_a_short_result_without_a_table(tmp_path):
    save(tmp_path / "frames", strip(*"1111"))
    save(tmp_path / "result", strip("1"))
    found = ctc.validate(tmp_path / "result", tmp_path / "frames")
    assert_faults(found, "no mask for frames 1 to 3", "res_track.txt: is missing")


def test_an_unreadable_table_is_one_fault(tmp_path):
    save_result(tmp_path, strip("1", "1"), [("1,0,1,0",)])
    assert_faults(ctc.validate(tmp_path), "line 1")

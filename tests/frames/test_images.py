import numpy as np
import pytest
import tifffile

from ctc.errors import InputError
from ctc.frames.opening import open_masks


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_file_that_changes_after_opening_is_read_afresh(tmp_path, compression):
    path, mask = tmp_path / "mask000.tif", np.arange(1600, dtype=np.uint16).reshape(40, 40)
    tifffile.imwrite(path, 0 * mask, compression=compression)
    masks = open_masks(tmp_path)
    assert not masks[0].any()
    tifffile.imwrite(tmp_path / "new", mask, compression="packbits")
    (tmp_path / "new").replace(path)
    np.testing.assert_array_equal(masks[0], mask)
    path.unlink()
    with pytest.raises(InputError, match="not a readable image"):
        masks[0]

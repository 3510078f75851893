import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from safetensors.numpy import load_file, save_file

import ctc
from ctc import InputError
from ctc.pipeline import many
from ctc.pipeline.many import output_folders
from ctc.recipe import find_recipe
from tests.cases import load, save


@pytest.fixture
def plate(tmp_path):
    for well in range(4):
        frames = ctc.simulate(6, (96, 96), 3, seed=well).frames
        save(tmp_path / "plate" / f"A{well}", frames, "t{}.tif")
    return tmp_path / "plate"


def test_namesakes_get_their_own_folders():
    a1, a2, b1, out = map(Path, ["/x/A/01", "/x/A/02", "/x/B/01", "out"])

    def folders(*inputs, output=out):
        return [*output_folders([*inputs], output).values()]

    assert folders(a1) == [out]
    assert folders(a1, b1, a1, output=None) == [Path("/x/A/01_RES"), Path("/x/B/01_RES")]
    assert folders(a1, a2) == [out / "01_RES", out / "02_RES"]
    assert folders(a1, b1) == [out / "A/01_RES", out / "B/01_RES"]
    with pytest.raises(InputError, match="result of 2 inputs"):
        folders(a1, a1.with_suffix(".tif"))


def test_a_rerun_does_only_what_is_left(cli, plate):
    broken = plate / "A1" / "t3.tif"
    sound = broken.read_bytes()
    broken.write_bytes(sound[:100])
    code, out, err = cli("run", *sorted(plate.iterdir()))
    assert (code, str(broken) in err) == (1, True)
    assert out.endswith(f"3 tracked, 0 already finished, 1 failed\n  {plate / 'A1'}\n")

    broken.write_bytes(sound)
    plate = plate.rename(plate.with_name("moved"))
    written = (plate / "A0_RES" / "mask000.tif").stat().st_mtime_ns
    code, out, _ = cli("run", *sorted(plate.iterdir()))  # which now names the results too
    assert (code, out.splitlines()[-1]) == (0, "1 tracked, 3 already finished, 0 failed")
    assert (plate / "A0_RES" / "mask000.tif").stat().st_mtime_ns == written
    assert "is a result, not a movie" in cli("run", plate / "A0_RES")[2]


@pytest.mark.parametrize("change", ["pixels", "setting", "interval", "weights", "mask", "foreign"])
def test_any_other_earlier_result_needs_overwrite(plate, tmp_path, change):
    weights = tmp_path / "weights" / "general.safetensors"
    weights.parent.mkdir()
    shutil.copy(find_recipe().parent / "../weights" / weights.name, weights)
    (tmp_path / "models").mkdir()
    options = {"model": shutil.copy(find_recipe(), tmp_path / "models"), "resize": 1}
    folder = ctc.run(plate / "A0", **options).folder
    assert ctc.run(plate / "A0", **options).reused

    if change == "pixels":
        shutil.copy2(plate / "A1" / "t5.tif", plate / "A0")
    elif change == "weights":
        arrays = load_file(weights)
        save_file(arrays | {"trunks.0.2.bias": arrays["trunks.0.2.bias"] + 0.1}, weights)
    elif change in ("mask", "foreign"):
        (folder / ("mask005.tif" if change == "mask" else "ctc_record.json")).unlink()
    else:
        options |= {"gate": 50} if change == "setting" else {"interval": 2}
    with pytest.raises(InputError, match="--overwrite"):
        ctc.run(plate / "A0", **options)
    assert not ctc.run(plate / "A0", overwrite=True, **options).reused


def test_missing_weights_are_named(plate):
    with pytest.raises(InputError, match=r"general\.safetensors: no such file"):
        ctc.run(plate / "A0", model=shutil.copy(find_recipe(), plate))


def test_a_crash_is_one_sequences_failure(plate, monkeypatch):
    run = many.run
    monkeypatch.setattr(
        many, "run", lambda s, *a, **k: 1 / 0 if s.name == "A0" else run(s, *a, **k)
    )
    first, second = ctc.run_many([plate / "A0", plate / "A1"])
    assert ("A0: ZeroDivisionError" in first.error, second.error) == (True, None)


def stall_in_writing(flag):
    """On a worker: the first one to write a result stops half way, and says so."""
    from ctc.results import writing as result

    write_tracks = result.write_tracks

    def stalling(*arguments):
        try:
            flag.symlink_to(str(os.getpid()))
        except FileExistsError:
            return write_tracks(*arguments)
        time.sleep(120)

    result.write_tracks = stalling


def test_a_cluster_that_loses_a_worker_gives_the_serial_results(plate, tmp_path):
    inputs, flag = [*sorted(plate.iterdir()), plate / "absent"], tmp_path / "stalled"
    list(ctc.run_many(inputs, tmp_path / "serial"))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, ThreadPoolExecutor(1) as pool:
        with Client(cluster) as client:
            client.run(stall_in_writing, flag)
        running = pool.submit(
            list, ctc.run_many(inputs, tmp_path / "spread", scheduler=cluster.scheduler_address)
        )
        while not (flag.is_symlink() or running.done()):
            time.sleep(0.05)
        os.kill(int(str(flag.readlink())), signal.SIGKILL)
        outcomes = running.result(timeout=100)
    assert [outcome.input.name for outcome in outcomes if outcome.error] == ["absent"]
    for well in range(4):
        spread, serial = (tmp_path / way / f"A{well}_RES" for way in ("spread", "serial"))
        assert np.array_equal(load(spread), load(serial))
        for name in ("res_track.txt", "ctc_detections.csv"):
            assert (spread / name).read_bytes() == (serial / name).read_bytes()


def test_a_cluster_that_cannot_be_had(plate, monkeypatch):
    with pytest.raises(InputError, match="no dask scheduler"):
        list(ctc.run_many([plate / "A0"], scheduler="nonsense://"))
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[cluster\]"):
        list(ctc.run_many([plate / "A0"], scheduler="nonsense://"))

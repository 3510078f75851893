import threading
import time

import pytest
import torch
from threadpoolctl import threadpool_info

import ctc
from ctc import cores
from ctc.cli import main
from ctc.parallel import stream_map
from ctc.recipe import find_recipe, read_recipe
from ctc.results.truth import write_sequence
from ctc.segment.segmenter import Segmenter
from ctc.simulation.movie import simulate
from ctc.train.team import torch_within_cores


@pytest.fixture
def granted(tmp_path, monkeypatch):
    """The cores that are granted on a machine of 64, given these files and variables."""

    def count(own, files, variables=()):
        for name, text in {**files, "own": own}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(cores, "CGROUPS", tmp_path)
        monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "own")
        monkeypatch.setattr(cores, "_visible_cores", lambda: 64)
        monkeypatch.setattr(cores.os, "environ", dict(variables))
        return cores.granted_cores.__wrapped__()

    return count


OLD = {"cpu,cpuacct/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {}, 64),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "max 100000"}, 4),
        ("4:memory:/x\n3:cpu,cpuacct:/x", OLD | {"cpu,cpuacct/cpu.cfs_quota_us": "200000"}, 2),
        ("3:cpu,cpuacct:/", OLD | {"cpu,cpuacct/cpu.cfs_quota_us": "-1"}, 64),
    ],
)
def test_a_containers_quota_is_kept(granted, own, files, expected):
    assert granted(own, files) == expected


@pytest.mark.parametrize(("value", "expected"), [("6", 6), ("128", 64), ("0", 64), ("4(x2)", 64)])
def test_a_schedulers_grant_is_kept(granted, value, expected):
    assert granted("0::/", {}, {"SLURM_CPUS_PER_TASK": value}) == expected


@pytest.mark.parametrize("threads", [1, 5])
def test_threads_override_the_grant_for_a_while(threads):
    def worker(_):
        time.sleep(0.02)
        return threading.get_ident()

    with cores.using_threads(threads):
        assert len({*stream_map(worker, range(20))}) == threads
    assert cores.cores() == cores.granted_cores()


def test_the_numerical_libraries_are_held_too(monkeypatch):
    monkeypatch.setattr(cores, "_visible_cores", lambda: 64)
    with cores.using_threads(1):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}


@pytest.mark.parametrize("threads", [0, -1, 1.5, 10**6])
def test_a_wrong_number_of_threads_is_refused(threads):
    with pytest.raises(ctc.InputError, match="threads must be"):
        ctc.link(simulate(3, (64, 64), 3).masks, threads=threads)


def test_more_cores_hold_no_more_large_frames():
    def workers(threads):
        with cores.using_threads(threads):
            return Segmenter(read_recipe(find_recipe()), "cpu", 100, 1024**2).workers

    assert workers(1) == 1
    assert workers(4) == workers(64) == 3


def test_the_result_does_not_depend_on_the_threads(tmp_path):
    write_sequence(simulate(8, (128, 128), 6), tmp_path / "01")
    for threads in "13":
        with pytest.raises(SystemExit, match="0"):
            main(["run", f"{tmp_path}/01", "-o", f"{tmp_path}/{threads}", "--threads", threads])
    one, three = (sorted((tmp_path / name).glob("*.t[ix][ft]")) for name in "13")
    assert len(one) == 9
    assert [path.read_bytes() for path in one] == [path.read_bytes() for path in three]


def test_torch_is_held_only_while_it_trains():
    before = torch.get_num_threads()
    with cores.using_threads(1), torch_within_cores():
        assert torch.get_num_threads() == 1
    assert torch.get_num_threads() == before

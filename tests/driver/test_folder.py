"""The run's folder, its summary, and dry runs."""

import json
import os
import pty
import subprocess

import pytest

from harness import PROGRAM, flags, launch_environment, refusal, succeed

SMALL = flags({"model": "plummer", "n": 50, "steps": 2, "device": "cpu"})


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.own_process
@pytest.mark.both_builds
def test_the_peak_of_host_memory_is_not_the_launchers(run):
    held = b"x" * 300_000_000
    [rank] = run(model="cube", n=50, steps=0).summary["per_rank"]
    assert 1e6 < rank["peak_host_memory"] < len(held)


def test_each_run_takes_the_next_free_folder(tmp_path):
    for ranks in (1, 2):
        succeed("nbody", *SMALL, cwd=tmp_path, ranks=ranks)
    assert names_in(tmp_path / "runs") == ["nbody-001", "nbody-002"]
    assert names_in(tmp_path / "runs" / "nbody-002") == [
        "checkpoint.hdf5",
        "diagnostics.csv",
        "run.ini",
        "snapshot_0000.hdf5",
        "snapshot_0001.hdf5",
        "summary.json",
    ]


def test_overwrite_removes_only_what_slabwise_wrote(run):
    folder = run(model="plummer", n=50, dt=0.1, steps=4, snapshot_every=0.1).dir
    mine = ["notes.txt", "snapshot_0003.hdf5.bak", "snapshot_003.hdf5", "checkpoint.hdf5.part.1"]
    for name in mine:
        (folder / name).write_text("mine")
    before = names_in(folder)
    assert "already holds a run" in refusal("nbody", *SMALL, "--dir", folder, ranks=2)
    again = ["--dir", folder, "--overwrite"]
    assert "would remove the input" in refusal(
        "nbody", "--input", folder / "snapshot_0004.hdf5", "--steps", 1, *again
    )
    refusal("nbody", "--input", folder / "notes.txt", "--steps", 1, *again)
    assert names_in(folder) == before

    succeed("nbody", *SMALL, *again, ranks=2)
    assert set(before) - set(names_in(folder)) == {f"snapshot_000{n}.hdf5" for n in (2, 3, 4)}


@pytest.mark.parametrize("name", ["run.ini", "snapshot_0000.hdf5"])
def test_a_users_file_of_the_same_name_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "not from a run of slabwise" in refusal(
        "nbody", *SMALL, "--dir", tmp_path, "--overwrite"
    )
    assert (tmp_path / name).read_text() == "mine"


def test_a_trace_replaces_only_a_trace(tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    assert "is not a trace" in refusal(
        "nbody", *SMALL, "--trace", "mine.json", "--overwrite", cwd=tmp_path
    )
    succeed("nbody", *SMALL, "--trace", "trace.json", cwd=tmp_path)
    assert "--overwrite" in refusal("nbody", *SMALL, "--trace", "trace.json", cwd=tmp_path)
    succeed("nbody", *SMALL, "--trace", "trace.json", "--overwrite", cwd=tmp_path)


@pytest.mark.parametrize("trace", ["out", "new/", "file/trace.json", "out/summary.json"])
def test_an_impossible_trace_is_refused_before_the_run(tmp_path, trace):
    (tmp_path / "file").touch()
    assert trace in refusal("nbody", *SMALL, "--dir", "out/run", "--trace", trace, cwd=tmp_path)
    assert names_in(tmp_path) == ["file"]


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "a b:c; #\"d' %s é" / ("long" * 60)
    succeed("nbody", *SMALL, "--dir", folder, ranks=2)
    assert (folder / "snapshot_0001.hdf5").exists()


def test_a_folder_that_cannot_be_made_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert "is not a folder" in refusal(
        "nbody", *SMALL, "--dir", tmp_path / "file" / "run", ranks=2
    )


def test_the_summary_is_whole_and_quiet_means_quiet(run_on_device, device):
    result = run_on_device(model="cube", n=600, dt=0.01, steps=5, json=True, quiet=True, ranks=2)
    summary = result.summary
    assert json.loads(result.stdout) == summary
    assert all(line.startswith("slabwise: warning:") for line in result.stderr.splitlines())
    expected = {"command": "nbody", "status": "done", "ranks": 2, "nodes": 1, "device": device}
    assert summary.items() >= (expected | {"bodies": 600, "steps": 5, "time": 0.05}).items()
    assert (summary["gpu_hours"] > 0) == (device == "gpu")
    assert summary["shared_gpu"] == ("share one GPU" in result.stderr)
    seconds = summary["seconds"]
    for part in ("setup", "compute", "communication", "exposed", "io", "io_exposed", "per_step"):
        assert 0 < seconds[part] < seconds["total"]
    exposed = ("setup", "compute", "exposed", "io_exposed", "finish", "other")
    assert sum(seconds[part] for part in exposed) == pytest.approx(seconds["total"], rel=0.01)
    assert seconds["finish"] > 0
    for rank in summary["per_rank"]:
        assert rank["bytes_sent"] > 6 * 280 * (16 + 48)  # six times its bodies, and as many sums
        assert (rank["gpu"] is None) == (device == "cpu")


@pytest.mark.both_builds
def test_a_dry_run_plans_for_gpus_that_are_not_here_and_writes_nothing(tmp_path):
    options = {"model": "plummer", "n": "1e8", "t_end": 1, "snapshot_every": 0.25, "dry_run": True}
    words = flags(options | {"gravity": "direct", "dt": 0.01, "ranks": 12, "device": "gpu"})
    plan = json.loads(succeed("nbody", *words, "--json", cwd=tmp_path).stdout)
    assert (len(plan["slabs"]), sum(plan["slabs"])) == (12, 10**8)
    assert plan["output_bytes"] == pytest.approx(5 * 64e8, rel=1e-3)
    assert plan["checkpoint_bytes"] == pytest.approx(64e8, rel=1e-3)
    text = succeed("nbody", *words, cwd=tmp_path).stdout
    assert "rank 11: " in text
    assert "2.4 GiB on the GPU" in text
    assert not names_in(tmp_path)


def test_a_dry_run_reads_the_whole_input(tmp_path):
    (tmp_path / "in").write_text("1 2 3 4 5 6 7\n" * 99 + "1 2 3 4 5 6 nan\n")
    assert "body 100" in refusal("nbody", "--input", "in", "--steps", 0, "--dry-run", cwd=tmp_path)


@pytest.mark.parametrize("launcher", [[], ["mpirun", "-np", "2"]])
def test_a_terminal_gets_a_bar(tmp_path, launcher):
    reader, terminal = pty.openpty()
    command = [*launcher, PROGRAM, "nbody", *map(str, SMALL)]
    env = launch_environment() | dict(os.environ)
    subprocess.run(command, stderr=terminal, env=env, cwd=tmp_path, check=True, timeout=60)
    shown = b""
    while b"Done" not in shown:
        shown += os.read(reader, 65536)
    os.close(reader)
    os.close(terminal)
    assert b"[########        ] 1/2" in shown

"""Requests to stop, the wall limit, and the folder's lock."""

import json
import os
import signal
import time

import h5py
import numpy as np
import pytest

from harness import PROGRAM, ROOT, execute, flags, inspect, launch, refusal, succeed
from jobs import (
    ENDLESS,
    Job,
    contents,
    fast_clock,
    faulty_disk,
    read_summary,
    row_steps,
    wait_until,
)


@pytest.mark.parametrize(("ranks", "rank"), [(1, 0), (3, 0), (3, 1)])
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGTERM", "SIGINT"])
def test_a_signal_at_any_rank_stops_with_a_checkpoint(tmp_path, name, ranks, rank):
    with Job(tmp_path, ranks, **ENDLESS) as job:
        job.wait_for_step(10)
        job.signal(rank, getattr(signal, name))
        step = job.expect_stop(name)
    assert inspect(tmp_path / "checkpoint.hdf5")["step"] == step >= 10


def test_mpirun_passes_sigusr1_on(tmp_path):
    with Job(tmp_path, 2, **ENDLESS) as job:
        job.process.send_signal(signal.SIGUSR1)
        job.expect_stop("SIGUSR1")


@pytest.mark.scripts
def test_scripts_run_turns_ctrl_c_into_a_checkpoint(tmp_path):
    with Job(tmp_path, launcher=[ROOT / "scripts" / "run"], **ENDLESS) as job:
        os.killpg(job.process.pid, signal.SIGINT)  # as a terminal does
        job.expect_stop("SIGUSR1")
    assert "scripts/run nbody --resume" in job.lines("slabwise: stopped")[0].replace("'", "")


@pytest.mark.parametrize("program", [ROOT / "scripts" / "run", PROGRAM], ids=["script", "alone"])
def test_ctrl_c_gives_a_checkpoint_though_it_ends_the_reader_of_the_output(tmp_path, program):
    with Job(tmp_path, launcher=["bash", "-c", '"$@" 2>&1 | cat', "-", program], **ENDLESS) as job:
        os.killpg(job.process.pid, signal.SIGINT)
        wait_until((tmp_path / "summary.json").exists, "the summary")
    assert read_summary(tmp_path)["status"] == "stopped"


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.own_process
def test_the_printed_command_goes_on_whatever_the_folder_is_called(tmp_path, ranks):
    folder = '-it\'s $(a) `b`\t"c" *'
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "stop").touch()
    options = {"model": "cube", "n": 99, "steps": 5, "device": "cpu", "overwrite": True}
    words = [*flags(options | {"quiet": True, "trace": "a trace.json"}), f"--dir={folder}"]
    stopped = launch("nbody", *words, ranks=ranks, cwd=tmp_path)
    assert stopped.returncode == 75
    command = stopped.stderr.partition("To go on: ")[2].splitlines()[0]

    result = execute(["bash", "-c", command], cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    summary = read_summary(tmp_path / folder)
    assert (summary["status"], summary["ranks"], summary["steps"]) == ("done", ranks, 5)
    assert row_steps(tmp_path / folder) == [0, 5]


def test_the_wall_limit_stops_a_run_in_time(tmp_path, device):
    with Job(tmp_path, 2, **ENDLESS | {"device": device}, wall_limit="00:00:08") as job:
        assert job.expect_stop("wall-limit") > 0
    assert 2 < read_summary(tmp_path)["seconds"]["total"] < 8


def test_the_wall_limit_leaves_time_for_a_slow_write(tmp_path):
    """After a snapshot that took 3 s, it must stop long before the 9 s that it otherwise would."""
    (tmp_path / "gate").touch()
    env = faulty_disk(file="snapshot", gate=tmp_path / "gate")
    with Job(tmp_path / "run", env=env, **ENDLESS, wall_limit="12s") as job:
        time.sleep(3)
        (tmp_path / "gate").unlink()
        job.expect_stop("wall-limit")
    assert read_summary(job.dir)["seconds"]["total"] < 7


@pytest.mark.heavy
@pytest.mark.alone
def test_a_run_times_the_disk_before_it_stops_for_fear_of_it(tmp_path):
    """At 50 MB/s, twice this checkpoint would take all the time that there is."""
    words = ["solve", "poisson:160x160x160", "--method=bicgstab", "--max-iterations=2"]
    words += ["--preconditioner=jacobi"]
    words += ["--device=cpu", "--checkpoint-every=never", "--dir", tmp_path]
    size = json.loads(succeed(*words, "--dry-run", "--json").stdout)["checkpoint_bytes"]
    result = launch(*words, f"--wall-limit={2 * size / 50e6 + 3}s", ranks=2)
    assert result.returncode == 3, result.stderr
    assert read_summary(tmp_path)["iterations"] == 2
    assert not list(tmp_path.glob("checkpoint*"))


def test_a_solves_set_up_is_not_taken_for_the_length_of_an_iteration(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a"] = np.diag(np.arange(1.0, 201))
    words = ["solve", tmp_path / "a.h5", "--device=cpu", "--wall-limit=17s"]
    succeed(*words, "--dir", tmp_path / "run", env=faulty_disk(file="a.h5", stall=5))
    assert read_summary(tmp_path / "run")["seconds"]["setup"] > 5


def test_a_stop_file_does_not_outlast_a_run_that_is_done(tmp_path):
    (tmp_path / "stop").touch()
    succeed("nbody", *flags(ENDLESS | {"steps": 0}), "--dir", tmp_path)
    assert not (tmp_path / "stop").exists()


def test_a_wall_limit_with_no_room_for_a_step_says_so(tmp_path):
    result = launch("nbody", *flags(ENDLESS), "--wall-limit", "1ms", "--dir", tmp_path)
    assert result.returncode == 75
    assert "left no time for a step" in result.stderr


@pytest.mark.parametrize("how", ["--resume", "--overwrite"])
def test_a_live_run_keeps_its_folder(tmp_path, how):
    with Job(tmp_path, **ENDLESS) as job:
        error = refusal("nbody", *flags(ENDLESS), "--dir", tmp_path, how, ranks=2, env=fast_clock())
        assert f"in use by a run that is still going (process {job.process.pid} on" in error
        job.signal(0, signal.SIGUSR1)
        step = job.expect_stop("SIGUSR1")
    assert row_steps(tmp_path) == list(range(0, step + 1, 10))


def test_a_killed_run_does_not_block_its_successor(tmp_path):
    with Job(tmp_path, 2, **ENDLESS):
        pass  # leaving kills it
    succeed("nbody", "--resume", "--dir", tmp_path, "--steps", 3, "--device", "cpu")
    assert not list(tmp_path.glob(".*"))


def test_a_launch_killed_before_run_ini_was_whole_does_not_block_either(tmp_path):
    (tmp_path / "run.ini.part").write_text("# Writ")
    succeed("nbody", *flags(ENDLESS | {"steps": 1}), "--resume", "--dir", tmp_path)


def test_a_file_system_without_locks_gets_a_warning(run):
    result = run(model="cube", n=9, steps=1, env=faulty_disk(missing="flock"))
    assert "cannot be locked" in result.stderr


def test_a_run_whose_folder_is_moved_leaves_its_successor_alone(tmp_path):
    with Job(tmp_path / "run", 2, **ENDLESS, snapshot_every="never") as job:
        job.wait_for_step(10)
        job.dir.rename(tmp_path / "moved")
        succeed("nbody", "--model", "cube", "--n", 9, "--steps", 1, "--dir", job.dir)
        before = contents(job.dir)
        job.signal(0, signal.SIGUSR1)
        assert job.end() == 1
    assert "was moved or removed" in job.lines("slabwise: error")[0]
    assert contents(job.dir) == before


def test_a_move_in_the_middle_of_a_write_is_named_as_the_cause(tmp_path):
    (tmp_path / "gate").touch()
    env = faulty_disk(file="snapshot", gate=tmp_path / "gate")
    with Job(tmp_path / "run", 2, env=env, **ENDLESS) as job:
        job.wait_for((tmp_path / "gate").read_bytes, "the snapshot to reach the gate")
        job.dir.rename(tmp_path / "moved")
        succeed("nbody", "--model", "cube", "--n", 9, "--steps", 1, "--dir", job.dir)
        before = contents(job.dir)
        (tmp_path / "gate").unlink()
        assert job.end() == 1
    assert "was moved or removed" in job.lines("slabwise: error")[0]
    assert contents(job.dir) == before

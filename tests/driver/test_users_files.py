"""A run replaces or removes only what it can show that it wrote."""

import os
import shutil

import numpy as np
import pytest

from harness import flags, launch, read_snapshot, refusal, succeed, write_table
from jobs import ENDLESS, Job, contents
from products import normal
from systems import grid

EACH_COUNT = pytest.mark.parametrize("ranks", [1, 3])
EACH_COMMAND = pytest.mark.parametrize("command", ["matmul", "solve"])
A, B = grid(12).toarray(), normal(1, 12)
RESULTS = {"matmul": A @ B, "solve": np.linalg.solve(A, B)}
RESUME = ("--resume", "--dir", "runs/a", "--device", "cpu")
SMALL = flags({"model": "plummer", "n": 20, "dt": 0.1, "device": "cpu"})


def stopped_project(folder, command, *words, output="C.npy", ranks=1):
    """With a run in runs/a that has a checkpoint, and has not written its output."""
    (folder / "runs" / "a").mkdir(parents=True)
    (folder / "runs" / "a" / "stop").touch()
    np.save(folder / "A.npy", A)
    np.save(folder / "B.npy", B)
    words = ["A.npy", "B.npy", "--output", output, *RESUME[1:], *words]
    assert launch(command, *words, cwd=folder, ranks=ranks).returncode == 75
    assert not (folder / "runs" / "a" / "stop").exists()
    return folder


def holds_result(path, command):
    return np.load(path) == pytest.approx(RESULTS[command])


def times_in(folder):
    return [read_snapshot(path)["Time"] for path in sorted(folder.glob("snapshot_*.hdf5"))]


@EACH_COUNT
@EACH_COMMAND
def test_a_resume_replaces_its_own_output_and_no_other(tmp_path, command, ranks):
    output = stopped_project(tmp_path, command, ranks=ranks) / "C.npy"
    how = {"cwd": tmp_path, "ranks": ranks}
    np.save(output, np.zeros(12))
    before = contents(tmp_path)
    assert "is not a file that this run wrote" in refusal(command, *RESUME, **how)
    assert contents(tmp_path) == before

    output.unlink()
    for _ in range(2):
        succeed(command, *RESUME, **how)
        assert holds_result(output, command)
    np.save(output, np.load(output) + np.eye(12)[5])
    assert "is not a file that this run wrote" in refusal(command, *RESUME, **how)


@EACH_COMMAND
def test_what_overwrite_gave_up_is_replaced_after_a_stop(tmp_path, command):
    np.save(tmp_path / "C.npy", np.zeros(3))
    stopped_project(tmp_path, command, "--overwrite")
    succeed(command, *RESUME, cwd=tmp_path, ranks=3)
    assert holds_result(tmp_path / "C.npy", command)


@EACH_COUNT
@EACH_COMMAND
def test_a_copy_of_a_project_resumes_within_itself(tmp_path, command, ranks):
    original = stopped_project(tmp_path / "original", command, output="out/C.npy")
    shutil.copytree(original, tmp_path / "copy")
    np.save(original / "out" / "C.npy", np.zeros(3))
    before = contents(original)
    succeed(command, "--resume", "--dir", "copy/runs/a", cwd=tmp_path, ranks=ranks)
    assert contents(original) == before
    assert holds_result(tmp_path / "copy" / "out" / "C.npy", command)
    assert "original" not in (tmp_path / "copy" / "runs" / "a" / "run.ini").read_text()


@EACH_COUNT
def test_a_moved_project_starts_again_from_its_own_inputs(tmp_path, ranks):
    old = stopped_project(tmp_path / "old", "solve", output=tmp_path / "old" / "C.npy")
    (old / "runs" / "a" / "checkpoint.hdf5").unlink()
    new = old.rename(tmp_path / "new")
    succeed("solve", *RESUME, cwd=new, ranks=ranks)
    assert holds_result(new / "C.npy", "solve")
    assert not old.exists()


def test_a_copy_of_the_runs_folder_alone_leaves_the_originals_output(tmp_path):
    succeed("solve", *RESUME, cwd=stopped_project(tmp_path, "solve"))
    shutil.copytree(tmp_path / "runs" / "a", tmp_path / "runs" / "b")
    words = ["solve", "--resume", "--dir", "runs/b"]
    assert "the run that this one was copied from" in refusal(*words, cwd=tmp_path)
    succeed(*words, "--output", "D.npy", cwd=tmp_path)
    assert holds_result(tmp_path / "D.npy", "solve")


def test_a_checkpoint_alone_does_not_bring_a_lost_folder_back(tmp_path):
    old = stopped_project(tmp_path / "old", "matmul")
    (old / "runs" / "a" / "checkpoint.hdf5").rename(tmp_path / "checkpoint.hdf5")
    shutil.rmtree(old)
    assert "another --output" in refusal("matmul", "--resume", "--dir", tmp_path)
    assert not old.exists()


@EACH_COUNT
def test_a_restart_of_an_extended_run_sets_its_snapshots_aside(tmp_path, ranks):
    for end in (0.1, 0.2, 0.3):
        succeed("nbody", *SMALL, "--t-end", end, "--resume", "--dir", tmp_path, ranks=ranks)
    for checkpoint in tmp_path.glob("checkpoint*"):
        checkpoint.unlink()
    succeed("nbody", "--resume", "--dir", tmp_path, ranks=ranks)
    assert times_in(tmp_path) == pytest.approx([0, 0.3])
    assert times_in(tmp_path / "set-aside") == pytest.approx([0, 0.1, 0.2, 0.3])


@EACH_COUNT
def test_a_restart_with_an_edited_step_mixes_no_results(tmp_path, ranks):
    options = {"steps": 4, "snapshot_every": 0.1, "checkpoint_every": "never", "dir": tmp_path}
    succeed("nbody", *SMALL, *flags(options), ranks=ranks)
    rows, run_file = (tmp_path / "diagnostics.csv").read_text(), tmp_path / "run.ini"
    run_file.write_text(run_file.read_text().replace("dt = 0.1", "dt = 0.05"))
    succeed("nbody", "--resume", "--dir", tmp_path, ranks=ranks)
    assert times_in(tmp_path) == pytest.approx([0, 0.1, 0.2])
    assert times_in(tmp_path / "set-aside") == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert (tmp_path / "set-aside" / "diagnostics.csv").read_text() == rows


def test_a_restart_sets_the_earlier_output_aside(tmp_path):
    succeed("solve", "poisson:5x5x5", "--output", "x.npy", "--dir", "run", cwd=tmp_path)
    first, run_file = (tmp_path / "x.npy").read_bytes(), tmp_path / "run" / "run.ini"
    run_file.write_text(run_file.read_text().replace("tolerance = 1e-08", "tolerance = 0.1"))
    succeed("solve", "--resume", "--dir", "run", cwd=tmp_path)
    assert (tmp_path / "run" / "set-aside" / "x.npy").read_bytes() == first
    assert (tmp_path / "x.npy").read_bytes() != first


@pytest.mark.parametrize("how", ["--overwrite", "--resume"])
def test_a_users_file_with_one_of_our_names_is_set_aside(tmp_path, how):
    succeed("nbody", *SMALL, "--steps", 1, "--dir", tmp_path)
    names = ["power_2024.csv", "snapshot_0002.hdf5", "summary.json"]
    for name in names:
        (tmp_path / name).write_text("mine")
    succeed("nbody", *SMALL, "--steps", 1, "--dir", tmp_path, how)
    assert contents(tmp_path / "set-aside") == {tmp_path / "set-aside" / n: b"mine" for n in names}


def test_a_resume_replaces_its_own_trace_and_no_other(tmp_path):
    words = ["nbody", *SMALL, "--steps", 1, "--trace", "trace.json", "--resume", "--dir"]
    for _ in range(2):
        succeed(*words, "a", cwd=tmp_path)
    assert "is not a file that this run wrote" in refusal(*words, "b", cwd=tmp_path)


@EACH_COUNT
def test_a_script_named_stop_neither_stops_a_run_nor_goes(tmp_path, ranks):
    (tmp_path / "stop").write_text("#!/bin/sh\nscancel 7\n")
    succeed("nbody", *SMALL, "--steps", 3, "--dir", ".", cwd=tmp_path, ranks=ranks)
    assert "scancel" in (tmp_path / "stop").read_text()


def test_words_written_to_stop_during_a_run_stop_it_and_stay(tmp_path):
    with Job(tmp_path, **ENDLESS) as job:
        (tmp_path / "stop").write_text("for the backup")
        job.expect_stop("stop-file")
    assert (tmp_path / "stop").read_text() == "for the backup"


@EACH_COUNT
def test_a_folder_whose_name_a_run_file_cannot_hold_is_refused(tmp_path, ranks):
    folder = tmp_path / "two\nlines"
    folder.mkdir()
    write_table(folder / "in", np.ones(2), np.eye(2, 3))
    for words in (["--input", "in"], SMALL):
        assert "line break" in refusal("nbody", *words, "--steps", 1, cwd=folder, ranks=ranks)
    assert [path.name for path in folder.iterdir()] == ["in"]


@EACH_COUNT
@pytest.mark.own_process
def test_a_pipe_is_refused_and_not_waited_for(tmp_path, ranks):
    os.mkfifo(tmp_path / "pipe")
    words = ["nbody", *SMALL, "--steps", 1]
    for trace in ("pipe", "/dev/stdout"):
        assert "a pipe" in refusal(*words, "--trace", trace, cwd=tmp_path, ranks=ranks)
    (tmp_path / "pipe").rename(tmp_path / "run.ini")
    assert "a pipe" in refusal(*words, "--resume", "--dir", tmp_path, ranks=ranks)


def test_a_copy_without_the_outputs_folder_does_not_write_into_the_original(tmp_path):
    original = stopped_project(tmp_path / "original", "solve", output="out/C.npy")
    shutil.copytree(original / "runs", tmp_path / "copy" / "runs")
    assert "copy/out/C.npy: its folder is not" in refusal("solve", *RESUME, cwd=tmp_path / "copy")
    assert not (original / "out" / "C.npy").exists()


def test_a_copy_above_its_original_leaves_the_originals_output(tmp_path):
    original = stopped_project(tmp_path / "backup" / "project", "solve", output="out/C.npy")
    succeed("solve", *RESUME, cwd=original)
    before = contents(original)
    copy = shutil.copytree(original, tmp_path / "project")
    words = ["solve", *RESUME, "--output", original / "out" / "C.npy"]
    assert "the run that this one was copied from" in refusal(*words, cwd=copy)
    succeed("solve", *RESUME, cwd=copy)
    assert contents(original) == before


def test_a_copy_made_of_hard_links_leaves_the_original(tmp_path):
    succeed("nbody", *SMALL, "--steps", 2, "--dir", tmp_path / "a")
    before = contents(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=os.link)
    succeed("nbody", "--resume", "--steps", 30, "--dir", tmp_path / "b")
    assert contents(tmp_path / "a") == before


def test_overwrite_sets_aside_a_snapshot_that_is_out_of_the_sequence(tmp_path):
    words = ["nbody", *SMALL, "--steps", 1, "--dir", tmp_path]
    succeed(*words)
    shutil.copy(tmp_path / "snapshot_0001.hdf5", tmp_path / "snapshot_2024.hdf5")
    succeed(*words, "--overwrite")
    assert [path.name for path in (tmp_path / "set-aside").iterdir()] == ["snapshot_2024.hdf5"]

"""A run that is broken up gives the results of one that is not."""

import random
import shutil
import signal

import numpy as np
import pytest

from harness import flags, inspect, need_transport, read_snapshot, refusal, succeed, write_table
from jobs import ENDLESS, Job, contents, read_summary, results, row_steps

SMALL = {"model": "plummer", "n": 300, "dt": 0.01}


def resume(folder, ranks=1, device="cpu", **options):
    words = flags(options | {"device": device})
    return succeed("nbody", "--resume", "--dir", folder, *words, ranks=ranks)


def times(folder):
    return [read_snapshot(path)["Time"] for path in sorted(folder.glob("snapshot_*"))]


@pytest.mark.parametrize(
    ("transport", "more"),
    [
        ("auto", {}),
        ("mpi", {"precision": "double", "save_forces": True}),
        ("staged", {"snapshot_precision": "single", "checkpoint_every": "never"}),
        ("nccl", {}),
    ],
)
def test_stopped_on_3_ranks_resumed_on_5_and_finished_on_1(
    run_on_device, device, tmp_path, transport, more
):
    need_transport(device, transport)
    folder = tmp_path / "broken"
    launch = {"device": device, "transport": transport}
    problem = ENDLESS | {"snapshot_every": 0.075, "diagnostics_every": "3steps"} | more
    with Job(folder, 3, **problem | launch) as job:
        job.wait_for_step(9)
        job.signal(2, signal.SIGUSR1)
        first = job.expect_stop("SIGUSR1")
    with Job(folder, 5, resume=True, **launch) as job:
        job.wait_for_step(first + 9)
        (folder / "stop").touch()
        second = job.expect_stop("stop-file")
    hours = read_summary(folder)["gpu_hours"]

    end = (second + 11.4) * 0.01
    assert f"Going on from step {second}," in resume(folder, device=device, t_end=end).stderr
    del problem["steps"], problem["device"]
    assert results(folder) == results(run_on_device(**problem, t_end=end).dir)
    summary = read_summary(folder)
    this_launch = summary["seconds"]["total"] / 3600 if device == "gpu" else 0
    assert summary["gpu_hours"] == pytest.approx(hours + this_launch)


@pytest.mark.gpu
@pytest.mark.parametrize(("first", "second"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_checkpoint_resumes_on_the_other_kind_of_device(run, tmp_path, first, second):
    problem = {"model": "merger", "n": 3000, "dt": 0.01, "precision": "double"}
    resume(tmp_path / "mixed", 2, first, **problem, steps=20)
    resume(tmp_path / "mixed", 3, second, steps=40)
    assert row_steps(tmp_path / "mixed") == [0, 10, 20, 30, 40]
    mixed = read_snapshot(tmp_path / "mixed" / "snapshot_0002.hdf5")
    unbroken = run(**problem, steps=40).snapshot(-1)
    for name in ("Coordinates", "Velocities"):
        np.testing.assert_allclose(mixed[name], unbroken[name], rtol=0, atol=1e-12)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(6))
def test_extending_at_random_equals_one_run_with_snapshots_at_the_ends(run, tmp_path, seed):
    chance = random.Random(seed)
    problem = {
        "model": "merger",
        "n": chance.choice([2, 7, 333, 1025]),
        "dt": 0.01,
        "snapshot_every": chance.choice([0.004, 0.05, 0.075]),
        "diagnostics_every": chance.choice(["1steps", "4steps", "never"]),
    }
    ends = sorted(chance.choice([0, 0.1, 0.15, 0.152, 0.157, 0.2, 0.234]) for _ in range(4))
    for end in ends:
        resume(tmp_path / "broken", chance.choice([1, 2, 3, 5]), "check", **problem, t_end=end)
    unbroken = run(**problem, t_end=ends[-1], snapshot_at=",".join(map(str, ends)))
    assert results(tmp_path / "broken") == results(unbroken.dir)


def test_resuming_a_finished_run_changes_no_result_and_keeps_both_checkpoints(run):
    folder = run(**SMALL, t_end=0.125, checkpoint_every="5steps").dir
    before = contents(folder), results(folder)
    resume(folder, ranks=2)
    changed = {path.name for path, data in contents(folder).items() if data != before[0][path]}
    assert (changed, results(folder)) == ({"run.ini", "summary.json"}, before[1])


def test_a_run_of_no_steps_chooses_its_step_when_it_is_extended(run):
    folder = run(model="plummer", n=300, steps=0).dir
    resume(folder, steps=7)
    assert results(folder) == results(run(model="plummer", n=300, steps=7).dir)


@pytest.mark.parametrize(
    ("every", "steps"), [("5steps", [12, 10]), ("4steps", [12, 8]), ("1h", [12]), ("never", [])]
)
def test_checkpoints_fall_where_asked_and_at_the_end(run, every, steps):
    folder = run(**SMALL, steps=12, checkpoint_every=every, ranks=2).dir
    assert [inspect(path)["step"] for path in sorted(folder.glob("checkpoint*"))] == steps


def test_checkpoints_by_the_clock(tmp_path):
    with Job(tmp_path, 2, **ENDLESS, checkpoint_every="0.2s") as job:
        job.wait_for((tmp_path / "checkpoint.prev.hdf5").exists, "two checkpoints")
        job.signal(0, signal.SIGUSR1)
        step = job.expect_stop("SIGUSR1")
    assert 0 < inspect(tmp_path / "checkpoint.prev.hdf5")["step"] < step


@pytest.fixture
def table(tmp_path):
    numbers = np.random.default_rng(1).normal(size=(40, 6))
    return write_table(tmp_path / "bodies.txt", np.ones(40), numbers[:, :3], numbers[:, 3:])


def test_the_input_may_be_gone_or_moved_but_not_different(run, tmp_path, table):
    physics = {"softening": "400pc", "units": "gadget", "G": 2, "dt": 0.01, "precision": "auto"}
    expected = run(input=table, **physics, steps=12, snapshot_every=0.03)
    folder = run(input=table, **physics, steps=3, snapshot_every=0.03).dir
    moved = table.rename(tmp_path / "moved.txt")
    resume(folder, 2, input=table, **physics, steps=6)
    resume(folder, input=moved, steps=9)

    moved.write_text(moved.read_text().replace("1 ", "2 ", 1))
    again = ["nbody", "--resume", "--dir", folder, "--input"]
    assert "input" in refusal(*again, moved, ranks=2)
    assert "input is" in refusal(*again, tmp_path / "typo.txt")
    resume(folder, steps=12)
    assert results(folder) == results(expected.dir)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "cube"},
        {"n": 301},
        {"seed": 2},
        {"precision": "double"},
        {"units": "solar"},
        {"G": 2},
        {"softening": 0.5},
        {"dt": 0.02},
    ],
    ids=lambda change: next(iter(change)),
)
@pytest.mark.parametrize("every", ["30m", "never"])
def test_changed_physics_is_refused_by_its_key(run, change, every):
    folder = run(**SMALL, steps=4, checkpoint_every=every).dir
    before = contents(folder)
    error = refusal("nbody", "--resume", "--dir", folder, *flags(change), "--device", "cpu")
    assert f"--resume: {next(iter(change))} is" in error
    assert contents(folder) == before


def test_run_ini_may_be_edited_but_not_its_physics(run):
    folder = run(**SMALL, steps=4).dir
    text = (folder / "run.ini").read_text()
    (folder / "run.ini").write_text(text.replace("dt = 0.01", "dt = 0.02"))
    assert "dt is 0.02" in refusal("nbody", "--resume", "--dir", folder)
    text = text.replace("steps = 4", "steps = 9").replace("dt = 0.01", "DT = 1e-2")
    (folder / "run.ini").write_text(text)
    resume(folder)
    assert read_summary(folder)["steps"] == 9


@pytest.mark.parametrize("end", [{"steps": 3}, {"steps": 4}, {"t_end": 0.042}])
def test_an_end_that_is_past_is_refused(run, end):
    folder = run(**SMALL, t_end=0.045).dir
    error = refusal("nbody", "--resume", "--dir", folder, *flags(end), ranks=2)
    assert "already reached t = 0.045" in error


def test_resume_needs_a_folder_and_excludes_overwrite(tmp_path):
    assert "needs --dir" in refusal("nbody", "--resume", cwd=tmp_path)
    assert "not both" in refusal("nbody", "--resume", "--overwrite", "--dir", tmp_path)


def test_a_checkpoint_alone_is_enough(run, tmp_path):
    whole = run(**SMALL, steps=30, snapshot_every=0.1).dir
    shutil.copy(run(**SMALL, steps=10, snapshot_every=0.1).dir / "checkpoint.hdf5", tmp_path)
    assert "diagnostics.csv is missing" in resume(tmp_path, steps=30).stderr
    assert row_steps(tmp_path) == [20, 30]
    found, expected = results(tmp_path), results(whole)
    for key in ("snapshot_0002.hdf5", "snapshot_0003.hdf5", "checksum", "initial"):
        assert found[key] == expected[key]


def test_diagnostics_that_a_spreadsheet_saved_are_kept_aside(run):
    folder = run(**SMALL, steps=10).dir
    saved = (folder / "diagnostics.csv").read_text().replace(",", ";").encode("utf-16")
    (folder / "diagnostics.csv").write_bytes(saved)
    assert "not as the run left it" in resume(folder, steps=20).stderr
    assert (folder / "set-aside" / "diagnostics.csv").read_bytes() == saved
    assert row_steps(folder) == [20]


def test_snapshots_that_a_new_plan_would_not_repeat_are_kept_aside(run):
    folder = run(**SMALL, steps=9, snapshot_every=0.01, checkpoint_every="5steps").dir
    (folder / "checkpoint.prev.hdf5").rename(folder / "checkpoint.hdf5")  # as after a kill
    last = (folder / "snapshot_0009.hdf5").read_bytes()
    resume(folder, snapshot_every=0.04)
    assert times(folder) == [0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.08, 0.09]
    assert (folder / "set-aside" / "snapshot_0009.hdf5").read_bytes() == last


def test_without_a_checkpoint_it_starts_again_and_loses_nothing(run):
    folder = run(**SMALL, steps=9, checkpoint_every="never").dir
    before = results(folder)
    assert "has no checkpoint" in resume(folder).stderr
    assert results(folder) == before
    resume(folder, steps=2)
    for name in ("snapshot_0001.hdf5", "diagnostics.csv"):
        assert (folder / "set-aside" / name).read_bytes() == before[name]


def test_a_dry_run_of_a_resume_changes_nothing(run):
    folder = run(**SMALL, steps=4).dir
    before = contents(folder)
    assert "300 bodies" in resume(folder, dry_run=True, steps=8).stdout
    assert contents(folder) == before


def test_a_checkpoint_is_input_for_a_branch(run):
    folder = run(**SMALL, steps=4).dir
    branch = run(input=folder / "checkpoint.hdf5", dt=0.01, steps=4, ranks=3)
    assert branch.times() == [0.04, 0.08]
    assert branch.summary["checksum"] == run(**SMALL, steps=8).summary["checksum"]


def test_without_a_checkpoint_a_changed_input_is_refused_too(run, table):
    folder = run(input=table, dt=0.01, steps=2, checkpoint_every="never").dir
    before = results(folder)
    resume(folder, checkpoint_every="never")
    assert results(folder / "set-aside") == results(folder) == before
    table.write_text(table.read_text().replace("1 ", "2 ", 1))
    assert "not the file that the run began with" in refusal("nbody", "--resume", "--dir", folder)
    assert results(folder) == before


def test_a_model_does_not_become_an_input(run, table):
    folder = run(**SMALL, steps=1).dir
    assert "--resume: input is" in refusal("nbody", "--resume", "--dir", folder, "--input", table)


def test_files_that_a_copied_checkpoint_finds_in_its_way_are_kept_aside(run, tmp_path):
    folder = run(**SMALL, steps=9, snapshot_every=0.05, checkpoint_every="4steps").dir
    shutil.copy(folder / "checkpoint.prev.hdf5", tmp_path / "checkpoint.hdf5")
    mine = ["diagnostics.csv", "snapshot_0002.hdf5", "summary.json"]
    for name in mine:
        (tmp_path / name).write_text("mine")
    resume(tmp_path)
    assert [(tmp_path / "set-aside" / name).read_text() for name in mine] == ["mine"] * 3


def test_rows_past_a_nearer_end_are_kept_aside(run):
    folder = run(**SMALL, steps=10).dir
    resume(folder, steps=40, checkpoint_every="never")
    resume(folder, steps=20)
    assert (row_steps(folder), row_steps(folder / "set-aside")) == ([0, 10, 20], [20, 30, 40])


def test_each_launch_warns_of_a_box_that_it_ignores(run, real_files):
    folder = run(input=real_files / "test_g2_snap.0", softening=100, gravity="direct", steps=0).dir
    assert "ignoring its box" in resume(folder, steps=1).stderr


def test_a_mistyped_folder_is_named(tmp_path):
    assert "typo holds no run" in refusal("nbody", "--resume", "--dir", "typo", cwd=tmp_path)

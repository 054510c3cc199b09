"""Files are written while steps run, and a disk that fails costs no checkpoint."""

import shutil
import signal

import numpy as np
import pytest

from harness import (
    PROGRAM,
    execute,
    flags,
    inspect,
    launch,
    read_trace,
    refusal,
    succeed,
    write_table,
)
from jobs import ENDLESS, Job, contents, faulty_disk, results, small_disk

CUBE = {"model": "cube", "n": 2000, "dt": 0.001}  # files of 135 kB


@pytest.mark.parametrize("file", ["snapshot", "checkpoint"])
def test_steps_go_on_while_a_file_is_held_up(tmp_path, device, file):
    (tmp_path / "gate").touch()
    env = faulty_disk(file=file, gate=tmp_path / "gate")
    options = ENDLESS | {"device": device, "checkpoint_every": "50steps"}
    with Job(tmp_path / "run", 2, env=env, **options) as job:
        job.wait_for_step(90)
        assert not list(job.dir.glob(f"{file}*.hdf5"))
        assert not list(job.dir.glob("checkpoint.hdf5"))  # it counts the snapshot as written
        (tmp_path / "gate").unlink()
        job.signal(1, signal.SIGUSR1)
        job.expect_stop("SIGUSR1")


def test_the_copy_and_the_write_have_lanes_of_their_own(run_on_device, tmp_path):
    run_on_device(**CUBE, steps=4, trace=tmp_path / "trace.json")
    events = read_trace(tmp_path / "trace.json")
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    found = [(lanes[e["tid"]], e["name"]) for e in events if e["ph"] == "X"]
    counts = [found.count(span) for span in [("output", "copy out"), ("writer", "snapshot")]]
    assert (counts, found.count(("writer", "checkpoint"))) == ([3, 2], 1)


def test_dropping_either_wait_of_the_writer_is_noticed():
    succeed("--device", "check", program=PROGRAM.parent / "tests" / "test_writer_waits")


def test_without_a_second_thread_the_files_are_the_same(run_on_device):
    options = CUBE | {"steps": 6, "snapshot_every": 0.0025, "checkpoint_every": "2steps"}
    in_line = run_on_device(**options, ranks=3, env={"SLABWISE_WRITER": "inline"})
    assert "written between steps" in in_line.stderr
    assert results(in_line.dir) == results(run_on_device(**options).dir)
    assert inspect(in_line.dir / "checkpoint.prev.hdf5")["step"] == 4


@pytest.mark.parametrize(
    ("missing", "ranks", "cause"),
    [
        ("", 3, "KiB"),
        ("fallocate", 3, "KiB"),  # as on NFS 3
        ("fallocate statvfs", 1, "cannot write /"),  # as with a quota there: the write fails
        ("fallocate statvfs", 3, "cannot write /"),
    ],
)
@pytest.mark.parametrize("file", ["checkpoint", "snapshot_0002"])
def test_a_disk_that_fills_is_an_error_and_the_last_checkpoint_resumes(
    run, tmp_path, missing, ranks, cause, file
):
    output = {"checkpoint_every": "2steps", "snapshot_every": "never"}
    output = output if file == "checkpoint" else {"snapshot_every": 0.002}
    disk = tmp_path / "disk"
    disk.mkdir()
    words = ["nbody", *flags(CUBE | output), "--device", "cpu", "--dir", disk, "--resume"]
    with small_disk(disk, "size=2m"):
        succeed(*words, "--steps", 2)
        before = {path: data for path, data in contents(disk).items() if path.suffix == ".hdf5"}
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 80_000))

        error = refusal(*words, "--steps", 8, ranks=ranks, code=1, env=faulty_disk(missing=missing))
        assert f"{file}.hdf5: cannot write" in error
        assert cause in error
        assert "No space left" in error or "the disk may be full" in error
        assert {path: path.read_bytes() for path in disk.glob("*.hdf5*")} == before

        (disk / "filler").unlink()
        assert "Going on from step 2," in succeed(*words, "--steps", 8, ranks=2).stderr
        assert results(disk) == results(run(**CUBE, **output, steps=8).dir)


def test_a_disk_too_small_for_any_checkpoint_gets_a_warning_at_the_start(tmp_path):
    options = ENDLESS | {"snapshot_every": "never", "diagnostics_every": "never"}
    with small_disk(tmp_path, "size=64k"), Job(tmp_path, **options) as job:
        assert "a checkpoint needs 101.8 KiB, and only" in job.said()


def test_room_is_reserved_while_the_file_is_written(tmp_path):
    """The rows' writes, which follow the layout's, are lost: only a reservation takes up room."""
    (tmp_path / "gate").touch()
    disk = tmp_path / "disk"
    disk.mkdir()
    env = faulty_disk(file="checkpoint", gate=tmp_path / "gate", writes="lost 6")
    options = CUBE | {"steps": 0, "device": "cpu", "snapshot_every": "never"}
    with small_disk(disk, "size=2m"), Job(disk, env=env, **options) as job:
        job.wait_for(lambda: shutil.disk_usage(disk).used > 2000 * 64, "the reservation")
        (tmp_path / "gate").unlink()
        assert job.end() == 1


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("writes", ["lost 0", "lost 2", "lost 7", "lost 9", "full 0", "full 9"])
def test_writes_that_fail_or_only_seem_to_work_never_replace_a_checkpoint(run, writes, ranks):
    folder = run(**CUBE, steps=4, checkpoint_every="2steps", snapshot_every="never").dir
    before = {path: path.read_bytes() for path in folder.glob("*.hdf5*")}
    words = ["nbody", "--resume", "--dir", folder, "--steps", 9, "--device", "cpu"]
    env = faulty_disk(file="checkpoint", writes=writes)
    assert "checkpoint.hdf5: cannot" in refusal(*words, ranks=ranks, code=1, env=env)
    assert {path: path.read_bytes() for path in folder.glob("*.hdf5*")} == before


@pytest.mark.parametrize("rank", [0, 1])
def test_one_rank_whose_writes_fail_from_any_point_on_hangs_no_other(tmp_path, rank):
    """Only HDF5's last write, as the ranks close the file, leaves it to the timeout."""
    words = [PROGRAM, "nbody", *flags(CUBE | {"steps": 0, "device": "cpu", "timeout": "5s"})]
    timeouts = 0
    for good_writes in range(100):
        faults = faulty_disk(file="checkpoint", writes=f"full {good_writes}")
        ranks = [["-np", 1, *words, "--dir", tmp_path / str(good_writes)] for _ in range(2)]
        ranks[rank][2:2] = ["env", *(f"{name}={value}" for name, value in faults.items())]
        result = execute(["mpirun", *ranks[0], ":", *ranks[1]], timeout=60)
        if result.returncode == 0:
            break
        [said] = [line for line in result.stderr.splitlines() if line.startswith("slabwise:")]
        assert result.returncode == 1
        assert not list(tmp_path.glob(f"{good_writes}/checkpoint.hdf5"))
        timeouts += "for the checkpoint to be written" in said
        assert "for the checkpoint to be written" in said or "No space left" in said
    assert timeouts <= 1
    assert 4 <= good_writes < 99


def test_a_folder_that_cannot_be_written_is_found_before_the_first_step(tmp_path):
    with small_disk(tmp_path, "ro"):
        for folder in (tmp_path, tmp_path / "new"):
            result = launch("nbody", *flags(ENDLESS), "--dir", folder, ranks=2, timeout=60)
            assert result.returncode == 1
            assert f"{folder}: cannot write: Read-only file system" in result.stderr
            assert "Writing to" not in result.stderr


def test_a_folder_that_a_rank_does_not_see_is_found_before_the_first_step(tmp_path):
    command = ["mpirun"]
    for place in ("a", "b"):
        (tmp_path / place).mkdir()
        command += ["-np", 1, "--wdir", tmp_path / place, PROGRAM, "nbody", *flags(ENDLESS), ":"]
    result = execute(command[:-1], timeout=60)
    assert result.returncode == 1
    assert "rank 1 on " in result.stderr
    assert "all nodes must share the folder" in result.stderr


@pytest.mark.parametrize("bodies", [1, 2])
def test_a_state_that_overflows_ends_the_run_and_replaces_no_checkpoint(tmp_path, device, bodies):
    """Each step of 1e157 adds 1e307 to x, so the eighteenth passes the largest double."""
    position = np.arange(bodies)[:, None] * [0.0, 1, 0]
    table = write_table(tmp_path / "in", [1e-300] * bodies, position, 0 * position + [1e150, 0, 0])
    options = {
        "input": table,
        "softening": 1,
        "dt": 1e157,
        "steps": 30,
        "checkpoint_every": "1steps",
    }
    words = flags(options | {"diagnostics_every": "never", "device": device, "dir": tmp_path / "r"})
    assert "no longer finite" in refusal("nbody", *words, code=1, ranks=2)
    assert inspect(tmp_path / "r" / "checkpoint.hdf5")["step"] == 17


@pytest.mark.gpu
def test_memory_for_writing_grows_with_the_slab(run):
    """Only a GPU finds the forces of so many bodies quickly."""
    bodies, ranks = 4_000_000, 4
    options = {"model": "cube", "n": bodies, "steps": 0, "snapshot_every": "never", "ranks": ranks}
    with_one, without = (
        run(**options, gravity="direct", device="gpu", checkpoint_every=every).summary["per_rank"]
        for every in ("30m", "never")
    )
    for more, less in zip(with_one, without, strict=True):
        extra = more["peak_host_memory"] - less["peak_host_memory"]
        assert extra < 48 * bodies / ranks + 40e6  # the whole file has 256e6 bytes
        assert more["peak_memory"] == less["peak_memory"]


@pytest.mark.heavy
def test_threads_verify_a_large_checkpoint_as_one_does(run, tmp_path):
    """Its vectors take two writes each, and two threads to read back."""
    options = {"model": "belt", "n": 1500000, "steps": 0, "snapshot_every": "never"}
    one, three = (run(**options, threads=threads).dir / "checkpoint.hdf5" for threads in (1, 3))
    assert one.read_bytes() == three.read_bytes()

    words = ["nbody", *flags(options), "--threads=3", "--device=cpu", "--overwrite"]
    for good_writes, first_changed in [(7, "Coordinates"), (8, "Velocities")]:
        env = faulty_disk(file="checkpoint", writes=f"lost {good_writes}")
        error = refusal(*words, "--dir", tmp_path / "lost", code=1, env=env)
        assert f"/{first_changed}: it reads back changed" in error

"""Runs that are still going, and the mishaps that tests arrange for them."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import PROGRAM, descendants, execute, flags, kill_with_descendants, launch_environment

ENDLESS = {"model": "merger", "n": 1500, "dt": 0.01, "steps": 10**6, "device": "cpu"}


def wait_until(condition, what, seconds=90, pause=0.01):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"waited {seconds} s for {what}")
        time.sleep(pause)


class Job:
    """A run in the background, once it has said its cue. Use it in a `with`."""

    def __init__(
        self, folder, ranks=1, env=None, launcher=None, cue="Writing to", command="nbody", **options
    ):
        self.dir, self.ranks, self.cue = folder, ranks, cue
        launcher = launcher or [*(["mpirun", "-np", ranks] if ranks > 1 else []), PROGRAM]
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in [*launcher, command, *flags(options), "--dir", folder]],
            env={**launch_environment(), **os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            start_new_session=True,
        )

    def __enter__(self):
        try:
            self.wait_for(lambda: self.cue in self.said(), "the start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            kill_with_descendants(self.process.pid)
        self.process.wait()

    def said(self):
        return Path(self.log.name).read_text(errors="replace")

    def lines(self, start):
        return [line for line in self.said().splitlines() if line.startswith(start)]

    def wait_for(self, condition, what):
        wait_until(lambda: condition() or self.process.poll() is not None, what)
        assert condition(), self.said()

    def wait_for_step(self, step):
        self.wait_for(lambda: max(row_steps(self.dir), default=-1) >= step, f"step {step}")

    def signal(self, rank, number):
        if self.ranks == 1:
            return self.process.send_signal(number)
        for process in descendants(self.process.pid):
            variables = Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
            if {b"PMIX_RANK=%d" % rank, b"PMI_RANK=%d" % rank} & set(variables):
                return os.kill(process, number)
        pytest.fail(f"no rank {rank}")

    def end(self):
        wait_until(lambda: self.process.poll() is not None, "the end")
        return self.process.returncode

    def expect_stop(self, reason):
        """Returns the step at which it stopped."""
        assert self.end() == 75, self.said()
        summary = read_summary(self.dir)
        assert (summary["status"], summary["stopped_by"]) == ("stopped", reason)
        assert (len(self.lines("slabwise: stopped")), self.lines("slabwise: error")) == (1, [])
        return summary["steps"]


def ending_in(seconds):
    """The environment of a Slurm job."""
    return {"SLURM_JOB_ID": "7", "SLURM_JOB_END_TIME": str(int(time.time() + seconds))}


def row_steps(folder):
    path = folder / "diagnostics.csv"
    rows = path.read_text().split("\n")[1:-1] if path.exists() else []
    return [int(row.partition(",")[0]) for row in rows]


def read_summary(folder):
    return json.loads((folder / "summary.json").read_text())


def results(folder):
    """All that must not depend on how a run was broken up."""
    keys = ("checksum", "steps", "time", "initial", "final", "max_energy_error", "status")
    paths = [*folder.glob("snapshot_*"), *folder.glob("power_*"), folder / "diagnostics.csv"]
    summary = read_summary(folder)
    return {path.name: path.read_bytes() for path in paths} | {key: summary[key] for key in keys}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def preloading(name):
    """The environment for a library of the tests. LD_PRELOAD would split a path at its spaces."""
    folders = [str(PROGRAM.parent / "tests"), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return {"LD_PRELOAD": f"lib{name}.so", "LD_LIBRARY_PATH": ":".join(folders)}


def faulty_disk(**faults):
    """The environment for tests/faulty_disk.c."""
    variables = {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
    return preloading("faulty_disk") | variables


def fast_clock(after=None):
    """The environment for tests/fast_clock.c: ten times as fast, once the file `after` exists."""
    return preloading("fast_clock") | ({"FAST_CLOCK_AFTER": str(after)} if after else {})


def stop_during_a_checkpoint(folder, command, every, **options):
    """Signals one of two ranks while a checkpoint is held up. Returns the step of the stop."""
    gate = folder.parent / "gate"
    gate.touch()
    held = faulty_disk(file="checkpoint", gate=gate)
    with Job(folder, 2, held, command=command, checkpoint_every=every, **options) as job:
        job.wait_for(lambda: list(folder.glob("checkpoint.hdf5.part*")), "a checkpoint")
        job.signal(1, signal.SIGUSR1)
        gate.unlink()
        return job.expect_stop("SIGUSR1")


@contextlib.contextmanager
def small_disk(folder, options):
    if execute(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode:
        pytest.skip("cannot mount a small file system")
    try:
        yield
    finally:
        execute(["umount", folder])

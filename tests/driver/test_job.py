"""What the program makes of a job's variables. tests/slurm has real jobs."""

import pytest

from harness import flags, launch, refusal, succeed
from jobs import ENDLESS, ending_in, fast_clock, read_summary

BRIEF = ["nbody", "--model=cube", "--n=50", "--dt=0.01", "--device=cpu"]


def test_a_run_stops_for_the_end_of_its_job(tmp_path):
    env = ending_in(15) | fast_clock(after=tmp_path / "run.ini")
    result = launch("nbody", *flags(ENDLESS), "--dir", tmp_path, ranks=2, env=env)
    assert (result.returncode, read_summary(tmp_path)["stopped_by"]) == (75, "time-limit")


def test_an_end_that_is_past_or_waived_stops_nothing(tmp_path):
    succeed(*BRIEF, "--steps=5", "--dir", tmp_path / "a", env=ending_in(-60))
    words = ["--steps=2", "--link-latency=300ms", "--wall-limit=never", "--dir", tmp_path / "b"]
    succeed(*BRIEF, *words, ranks=2, env=ending_in(4))


def test_a_job_that_starts_again_resumes_whatever_overwrite_says(tmp_path):
    words = [*BRIEF, "--requeueable", "--overwrite"]
    succeed(*words, "--steps=3", env=ending_in(999), cwd=tmp_path)
    again = ending_in(999) | {"SLURM_RESTART_COUNT": "1"}
    assert "Going on from step 3" in succeed(*words, "--steps=5", env=again, cwd=tmp_path).stderr
    assert read_summary(tmp_path / "runs" / "nbody-job7")["steps"] == 5


@pytest.mark.parametrize("other", ["", "8"], ids=["by hand", "in another job"])
def test_a_waiting_job_still_knows_a_run_that_was_resumed_meanwhile(tmp_path, other):
    words = [*BRIEF, "--requeueable", "--overwrite", "--dir", tmp_path]
    succeed(*words, "--steps=3", env=ending_in(999))
    meanwhile = ending_in(999) | {"SLURM_JOB_ID": other}
    succeed("nbody", "--resume", "--dir", tmp_path, "--steps=4", env=meanwhile)
    again = ending_in(999) | {"SLURM_RESTART_COUNT": "1"}
    assert "Going on from step 4" in succeed(*words, "--steps=5", env=again).stderr
    assert (tmp_path / "run.ini").read_text().count("job 7.") == 1

    succeed(*BRIEF, "--overwrite", "--dir", tmp_path, "--steps=1", env=meanwhile)
    assert "Going on" not in succeed(*words, "--steps=5", env=again).stderr


def test_a_job_that_had_not_begun_still_overwrites_another_jobs_run(tmp_path):
    words = [*BRIEF, "--requeueable", "--overwrite", "--steps=3", "--dir", tmp_path]
    succeed(*words, "--softening=0.3", env=ending_in(999) | {"SLURM_JOB_ID": "77"})
    said = succeed(*words, ranks=2, env=ending_in(999) | {"SLURM_RESTART_COUNT": "1"}).stderr
    assert ("Going on" in said, "softening 0.3" in said) == (False, False)


def test_a_large_checkpoint_does_not_keep_a_job_from_working(tmp_path):
    """At the 50 MB/s that is feared of a disk, two writes would outlast this job."""
    words = ["matmul", "random:10000x8", "random:8x10000", "--device=cpu", "--dir", tmp_path]
    succeed(*words, env=ending_in(32))


def test_other_runs_in_a_job_keep_their_numbered_folders(tmp_path):
    succeed(*BRIEF, "--steps=1", env=ending_in(999), cwd=tmp_path)
    assert (tmp_path / "runs" / "nbody-001").is_dir()


def test_requeueable_needs_a_job():
    assert "no Slurm job" in refusal(*BRIEF, "--steps=1", "--requeueable", env={"SLURM_JOB_ID": ""})

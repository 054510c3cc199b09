"""The peer transport when ranks are suspended, give up or hang."""

import json
import signal
import time

import pytest

from harness import PROGRAM, flags, launch, succeed
from jobs import Job, read_summary

TESTS = PROGRAM.parent / "tests"
FAULTY = TESTS / "slabwise_with_faulty_peer"
BODIES = {"model": "plummer", "n": 300, "steps": 3, "gravity": "direct", "device": "cpu"}
LOST = "the device has given up waiting for rank"


def test_a_job_that_is_suspended_for_longer_than_a_kernels_patience_goes_on(run, tmp_path):
    """Rank 0 is suspended in a kernel's wait, whose patience is cut to 2 s, and wakes first."""
    gate, folder = tmp_path / "gate", tmp_path / "suspended"
    gate.touch()
    how = {"launcher": ["mpirun", "-np", 2, FAULTY], "cue": "rank 0 waits at the gate"}
    options = BODIES | {"transport": "peer", "timeout": "3s"}
    with Job(folder, 2, {"PEER_GATE": str(gate)}, **how, **options) as job:
        job.signal(0, signal.SIGSTOP)
        job.signal(1, signal.SIGSTOP)
        time.sleep(3.5)
        job.signal(0, signal.SIGCONT)
        time.sleep(0.2)
        job.signal(1, signal.SIGCONT)
        gate.unlink()
        assert job.end() == 0, job.said()
    assert read_summary(folder)["checksum"] == run(**BODIES).summary["checksum"]


def test_a_rank_that_has_given_up_sends_no_more_and_its_host_names_the_peer():
    options = ["--device", "cpu", "--transport", "peer"]
    result = succeed(*options, ranks=3, program=TESTS / "test_give_up", timeout=60)
    assert sorted(result.stdout.splitlines()) == [
        f"rank 0, blocking: {LOST} 2",
        f"rank 0, polling: {LOST} 2",
        f"rank 1, blocking: {LOST} 0",
        f"rank 1, polling: {LOST} 0",
        "rank 1, received: 11 and 0",
    ]


@pytest.mark.parametrize("job", [0, 10, 11], ids=["first", "unnoticed", "all-pairs"])
def test_auto_takes_the_next_transport_if_a_rank_hangs_in_the_probe(run, tmp_path, job):
    """Job 10 ends a part of the probe, and the other ranks have all they need from it."""
    words = ["nbody", *flags(BODIES), "--timeout", "3s", "--dir", tmp_path / "hung"]
    result = succeed(*words, ranks=3, program=FAULTY, env={"PEER_HANGS_AT": str(job)}, timeout=60)
    [why] = [line for line in result.stderr.splitlines() if "peer transport" in line]
    assert why.startswith("No direct exchanges")
    assert why.endswith(f"{LOST} 1")
    assert "3 ranks on 1 node, transport mpi" in result.stderr
    assert read_summary(tmp_path / "hung")["checksum"] == run(**BODIES).summary["checksum"]


def examine(folder, code, **faults):
    """The doctor's checks, and its findings about transports."""
    words = ["doctor", "--json", "--device", "cpu", "--timeout", "3s", "--dir", folder]
    result = launch(*words, ranks=2, program=FAULTY, env=faults, timeout=60)
    assert result.returncode == code, result.stderr
    chart = json.loads(result.stdout)
    assert chart["ready"] == (code == 0)
    checks = {check["name"]: check for check in chart["checks"]}
    return checks, [finding for finding in chart["findings"] if finding["id"] == "transport"]


def test_the_doctor_only_advises_if_peer_fails_and_the_next_transport_works(tmp_path):
    checks, [finding] = examine(tmp_path, 0, PEER_HANGS_AT="0")
    assert (checks["peer"]["outcome"], checks["mpi"]["outcome"]) == ("fails", "works")
    assert checks["peer"]["detail"].endswith(f"{LOST} 1")
    assert finding["level"] == "advice"
    assert finding["finding"].startswith("The peer transport")


def test_the_doctor_finds_a_fault_if_the_transport_after_peer_fails_too(tmp_path):
    checks, [finding] = examine(tmp_path, 1, PEER_HANGS_AT="0", DAMAGED="mpi")
    assert (checks["staged"]["outcome"], checks["mpi"]["outcome"]) == ("works", "fails")
    assert finding["level"] == "fault"
    assert finding["finding"] == "The mpi transport does not carry data. A run would use it."

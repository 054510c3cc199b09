"""The leak check itself: it excuses MPI, and nothing of ours."""

import re

import pytest

from harness import PROGRAM, has_address_sanitizer, is_open_mpi, launch, start_resident
from sanitizers import EXIT_CODE, take_reports

pytestmark = pytest.mark.skipif(not has_address_sanitizer(), reason="needs a build with ASan")

LEAKING_PROGRAM = PROGRAM.parent / "tests" / "slabwise_with_leak"
RUN = ["nbody", "--model=cube", "--n=9", "--steps=1", "--device=cpu"]
ON_ANY_RANKS = pytest.mark.parametrize("ranks", [1, 2])


def assert_our_leak_is_reported():
    assert re.search(r"(?s)Direct leak of .* at [^\n]*/src/[\w/]+\.c:\d+", "".join(take_reports()))


@ON_ANY_RANKS
@pytest.mark.own_process
def test_the_leaks_of_mpi_are_not_reported(tmp_path, ranks):
    assert launch(*RUN, ranks=ranks, cwd=tmp_path).returncode == 0
    assert take_reports() == []


@ON_ANY_RANKS
@pytest.mark.parametrize("more", [[], ["--input=absent"]], ids=["run", "refusal"])
def test_a_planted_leak_is_reported_at_the_exit(tmp_path, ranks, more):
    result = launch(*RUN, *more, ranks=ranks, program=LEAKING_PROGRAM, cwd=tmp_path)
    assert result.returncode == EXIT_CODE
    assert_our_leak_is_reported()


@pytest.mark.skipif(not is_open_mpi(), reason="needs Open MPI: MPICH keeps its handles in pools")
def test_a_communicator_that_we_do_not_free_is_reported():
    assert launch("--version", program=LEAKING_PROGRAM).returncode == EXIT_CODE
    assert re.search(r"Direct leak of .*\n.*#0 .*\n.*#1 .*libmpi\.so", "".join(take_reports()))


@ON_ANY_RANKS
def test_resident_ranks_report_it_after_the_command(tmp_path, ranks):
    resident = start_resident(ranks, "resident_with_leak")
    try:
        assert resident.run([PROGRAM, *RUN], tmp_path, timeout=60).returncode == EXIT_CODE
    finally:
        resident.close()
    assert_our_leak_is_reported()

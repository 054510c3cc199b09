"""The unit tests of the sparse product and of preconditioners, where CTest does not run them."""

import pytest

from harness import PROGRAM, succeed


@pytest.mark.parametrize("name", ["test_spmv", "test_preconditioners"])
def test_the_unit_tests_pass_on_two_ranks_or_on_a_gpu(device, name):
    device, ranks = ("check", 2) if device == "cpu" else ("gpu", 1)
    succeed("--device", device, ranks=ranks, program=PROGRAM.parent / "tests" / name)

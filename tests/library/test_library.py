import pytest

from harness import PROGRAM, execute, succeed

LIBRARY = PROGRAM.parent / "tests" / "test_library"


@pytest.mark.parametrize("ranks", [3, 6])
def test_the_numerics_run_on_the_callers_communicators(device, ranks):
    device = "check" if device == "cpu" else device
    result = succeed("--device", device, ranks=ranks, program=LIBRARY)
    assert sorted(result.stdout.splitlines()) == ["passed on 1", f"passed on {ranks - 1}"]
    assert result.stderr == ""


def test_the_numerics_link_without_the_libraries_of_files():
    for program, has_them in ((PROGRAM, True), (LIBRARY, False)):
        loaded = execute(["ldd", program]).stdout
        assert [name in loaded for name in ("libhdf5", "libjansson")] == [has_them] * 2

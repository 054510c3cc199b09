import pytest

from harness import PROGRAM, ROOT, execute, succeed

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


def test_no_include_leaves_its_layer_by_a_relative_path():
    """The build limits each layer's include path, which such a path would bypass."""
    files = [path for top in ("src", "kernels") for path in (ROOT / top).rglob("*.[ch]*")]
    assert len(files) > 100
    assert [path for path in files if '#include "..' in path.read_text()] == []

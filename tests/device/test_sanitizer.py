import shutil

import pytest

from harness import PROGRAM, flags, succeed


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
@pytest.mark.parametrize(
    ("bodies", "precision", "ranks"),
    [(333, "double", 4), (4200, "single", 3), (14400, "single", 1)],
)
def test_compute_sanitizer_finds_nothing(tmp_path, tool, bodies, precision, ranks):
    problem = {"model": "merger", "n": bodies, "precision": precision, "dt": 0.01, "t_end": 0.025}
    words = flags(problem | {"device": "gpu", "transport": "staged", "dir": tmp_path})
    checks = ["--leak-check", "full"] if tool == "memcheck" else []
    sanitizer = ["--tool", tool, *checks, "--error-exitcode", 9, PROGRAM]
    result = succeed(*sanitizer, "nbody", *words, ranks=ranks, program="compute-sanitizer")
    assert result.stdout.count("0 errors") == ranks

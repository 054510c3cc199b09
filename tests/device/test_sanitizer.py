import shutil

import pytest
import scipy.io

from harness import PROGRAM, flags, launch, launch_environment, need_transport
from systems import METHODS, irregular

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer"),
]


NBODY = ["nbody", "--model", "merger", "--dt", 0.01, "--t-end", 0.025]
TOOLS = pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])

# Open MPI makes CUDA calls that it expects to fail, so its CUDA support is off.
PLAIN_MPI = {
    "OMPI_MCA_accelerator": "null",
    "OMPI_MCA_btl": launch_environment()["OMPI_MCA_btl"] + ",smcuda",
}


def assert_clean(tmp_path, checks, ranks, env=None, problem=NBODY, **options):
    words = [*problem, *flags(options | {"dir": tmp_path, "device": "gpu"})]
    command = [*checks, "--error-exitcode", 9, PROGRAM, *words]
    result = launch(*command, ranks=ranks, env=env, program="compute-sanitizer")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(" 0 errors") + result.stdout.count("(0 errors") == ranks


@TOOLS
@pytest.mark.parametrize(
    ("n", "precision", "ranks"), [(333, "double", 4), (4200, "single", 3), (14400, "single", 1)]
)
def test_compute_sanitizer_finds_nothing(tmp_path, tool, n, precision, ranks):
    checks = ["--tool", tool] + (["--leak-check", "full"] if tool == "memcheck" else [])
    assert_clean(tmp_path, checks, ranks, PLAIN_MPI, n=n, precision=precision, transport="staged")


@pytest.mark.parametrize(
    ("transport", "n", "precision"), [("mpi", 131072, "single"), ("nccl", 14400, "double")]
)
def test_memcheck_finds_nothing_on_the_other_transports(tmp_path, transport, n, precision):
    need_transport("gpu", transport)
    checks = ["--report-api-errors", "no"]  # the libraries' own, as above
    assert_clean(
        tmp_path, checks, 2, gravity="direct", n=n, precision=precision, transport=transport
    )


@TOOLS
def test_compute_sanitizer_finds_nothing_in_a_box(tmp_path, tool):
    """Its cells are crowded, and bodies migrate."""
    problem = ["nbody", "--model=lcdm", "--n=16^3", "--box=4Mpc", "--mesh=16", "--z-start=4"]
    checks = ["--tool", tool]
    assert_clean(tmp_path, checks, 2, PLAIN_MPI, problem, dt=0.4, steps=2, transport="staged")


@TOOLS
def test_compute_sanitizer_finds_nothing_in_a_tree(tmp_path, tool):
    options = {"gravity": "tree", "n": 5000, "softening": "1:0.05,2:0.02", "accuracy": 0.01}
    assert_clean(tmp_path, ["--tool", tool], 2, PLAIN_MPI, **options, transport="staged")


@TOOLS
def test_compute_sanitizer_finds_nothing_in_hermite_steps(tmp_path, tool):
    problem = ["nbody", "--model=merger", "--n=600", "--integrator=hermite", "--dt=0.01"]
    assert_clean(tmp_path, ["--tool", tool], 2, PLAIN_MPI, problem, steps=1, transport="staged")


@TOOLS
@pytest.mark.parametrize(("method", "columns"), [("emulated", 1), ("emulated", 2), ("native", 1)])
def test_compute_sanitizer_finds_nothing_in_a_product(tmp_path, tool, method, columns):
    problem = ["matmul", "random:45x301", "random:301x70", "--grid-columns", columns]
    assert_clean(
        tmp_path, ["--tool", tool], 2, PLAIN_MPI, problem, method=method, transport="staged"
    )


@TOOLS
@pytest.mark.parametrize("method", METHODS)
def test_compute_sanitizer_finds_nothing_in_a_solve(tmp_path, tool, method):
    scipy.io.mmwrite(tmp_path / "a.mtx", irregular(1, 40001, [64, 1025, 40001]))
    problem = ["solve", tmp_path / "a.mtx", "--gmres-restart", 10, "--tolerance", 1e-4]
    assert_clean(
        tmp_path / "run", ["--tool", tool], 2, PLAIN_MPI, problem, method=method, transport="staged"
    )


WITH_PEERS = {
    "tree": [*NBODY, "--gravity=tree", "--n=5000"],
    "binaries": ["nbody", "--model=binaries", "--n=64", "--t-end=0.002"],
    "product": ["matmul", "random:45x301", "random:301x70", "--method=native"],
    "solve": ["solve", "poisson:10x10x10"],
}


@TOOLS
@pytest.mark.parametrize("work", WITH_PEERS)
def test_compute_sanitizer_finds_nothing_in_peer_exchanges(tmp_path, tool, work):
    need_transport("gpu", "peer")
    assert_clean(tmp_path, ["--tool", tool], 2, PLAIN_MPI, WITH_PEERS[work], transport="peer")


def test_memcheck_finds_nothing_in_a_solve_with_large_tiles(tmp_path):
    problem = ["solve", "poisson:8388700x1x1", "--tolerance", 0.05]
    assert_clean(tmp_path, ["--tool", "memcheck"], 2, PLAIN_MPI, problem, transport="staged")

import functools
import os
import signal
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy's threads spin beside other tests
pytest.register_assert_rewrite("cluster", "harness", "jobs", "products", "systems")

from cluster import started  # noqa: E402
from harness import Run, gpu_refusal, has_address_sanitizer  # noqa: E402
from products import Product  # noqa: E402
from systems import Solution  # noqa: E402


def pytest_configure():
    # Started with &, we ignore Ctrl-C, and so would each run that a test signals.
    # A handler, unlike that, is not inherited.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)


def pytest_collection_modifyitems(items):
    # Slurm's tests mostly wait. At the end they would leave the cores idle.
    items.sort(key=lambda item: "slurm" not in item.fixturenames)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and gpu_refusal():
        pytest.skip("needs a GPU")
    if item.get_closest_marker("host_memory") and has_address_sanitizer():
        pytest.skip("caps or measures memory, of which ASan takes its own")


@pytest.fixture(scope="session", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def run(tmp_path):
    """Runs `slabwise nbody` on the CPU; keywords are its options."""
    return functools.partial(Run, tmp_path, device="cpu")


@pytest.fixture
def run_on_device(tmp_path, device):
    """The same, once on the CPU and once on the GPU."""
    return functools.partial(Run, tmp_path, device=device)


@pytest.fixture
def multiply(tmp_path):
    """Runs `slabwise matmul` on the CPU."""
    return functools.partial(Product, tmp_path, device="cpu")


@pytest.fixture
def multiply_on_device(tmp_path, device):
    return functools.partial(Product, tmp_path, device=device)


@pytest.fixture
def solve(tmp_path):
    """Runs `slabwise solve` on the CPU."""
    return functools.partial(Solution, tmp_path, device="cpu")


@pytest.fixture
def solve_on_device(tmp_path, device):
    return functools.partial(Solution, tmp_path, device=device)


@pytest.fixture(scope="session")
def slurm():
    with started() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def real_files():
    if "SLABWISE_TEST_DATA" not in os.environ:
        pytest.skip("SLABWISE_TEST_DATA is not set")
    return Path(os.environ["SLABWISE_TEST_DATA"]).resolve() / "bodies"

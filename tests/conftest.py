import fcntl
import functools
import os
import signal
import tempfile
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy's threads spin beside other tests
pytest.register_assert_rewrite("cluster", "harness", "jobs", "products", "systems")

import gpu_quick  # noqa: E402
import harness  # noqa: E402
from cluster import started  # noqa: E402
from harness import Run, gpu_refusal, has_address_sanitizer  # noqa: E402
from lengthy import LENGTHY  # noqa: E402
from products import Product  # noqa: E402
from sanitizers import take_reports  # noqa: E402
from systems import Solution  # noqa: E402


def pytest_configure():
    # Started with &, we ignore Ctrl-C, and so would each run that a test signals.
    # A handler, unlike that, is not inherited.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    unmet = set(gpu_quick.CHOICES)
    for item in items:
        if "slurm" in item.fixturenames:
            item.add_marker("slurm")
        if item.path.is_relative_to(harness.ROOT / "tests" / "scripts"):
            item.add_marker("scripts")
        if item.name.startswith(LENGTHY):
            item.add_marker("lengthy")
        if item.get_closest_marker("gpu") and (choices := gpu_quick.choices_of(item)):
            item.add_marker("gpu_quick")
            unmet -= choices
    if unmet and config.args_source == config.ArgsSource.TESTPATHS:
        raise pytest.UsageError(f"gpu_quick.py names tests that do not exist: {sorted(unmet)}")

    # Slurm's tests mostly wait. At the end they would leave the cores idle.
    items.sort(key=lambda item: "slurm" not in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A readers-writer lock among the workers. Its turnstile keeps new tests from starting while
    one that is marked `alone` waits."""
    folder = Path(tempfile.gettempdir()) / f"slabwise-test-locks-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    with (folder / "cores").open("w+") as cores:
        with (folder / "turnstile").open("w") as turnstile:
            fcntl.flock(turnstile, fcntl.LOCK_EX)
            fcntl.flock(cores, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        return (yield)


def pytest_runtest_setup(item):
    harness.may_reuse_ranks = "SLABWISE_TEST_OWN_PROCESS" not in os.environ and not any(
        map(item.get_closest_marker, ("own_process", "host_memory"))
    )
    if item.get_closest_marker("gpu") and gpu_refusal():
        pytest.skip("needs a GPU")
    if item.get_closest_marker("host_memory") and has_address_sanitizer():
        pytest.skip("caps or measures memory, of which ASan takes its own")


def fail_on_sanitizer_reports():
    if reports := take_reports():
        pytest.fail(reports[0], pytrace=False)


@pytest.fixture(autouse=True)
def _check_reports_after_each_test():
    yield
    fail_on_sanitizer_reports()


@pytest.fixture(scope="session", autouse=True)
def _end_resident_ranks():
    """Handles of MPI that any of their commands did not free are reported only now."""
    yield
    while harness.residents:
        harness.residents.popitem()[1].close()
    fail_on_sanitizer_reports()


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

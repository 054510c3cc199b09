"""The environment changes no result, and its limits end a run with a message."""

import re

import numpy as np
import pytest

from harness import PROGRAM, execute, is_open_mpi, need_transport, succeed
from jobs import preloading
from products import normal

HOSTILE = {
    "NVIDIA_TF32_OVERRIDE": "1",
    "CUBLAS_EMULATE_SINGLE_PRECISION": "1",
    "CUBLAS_EMULATE_DOUBLE_PRECISION": "1",
    "CUBLAS_EMULATION_STRATEGY": "eager",
}


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("method", "precision", "env"),
    [
        ("native", np.float32, HOSTILE),
        ("native", np.float64, HOSTILE),
        ("tf32", np.float32, {"NVIDIA_TF32_OVERRIDE": "0"}),
    ],
)
def test_cublas_variables_do_not_change_a_product(tmp_path, method, precision, env):
    np.save(tmp_path / "a.npy", normal(1, 2048**2).reshape(2048, 2048).astype(precision))
    words = ["matmul", "a.npy", "a.npy", "--device", "gpu", "--method", method, "--output"]
    succeed(*words, "plain.npy", cwd=tmp_path)
    succeed(*words, "other.npy", cwd=tmp_path, env=env)
    assert (tmp_path / "other.npy").read_bytes() == (tmp_path / "plain.npy").read_bytes()


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("asked", "used"), [(None, "^LL128"), ("LL128", "^LL128"), ("Simple", "Simple")]
)
def test_nccl_never_gets_ll128(tmp_path, asked, used):
    need_transport("gpu", "nccl")
    env = {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "ENV"} | (
        {"NCCL_PROTO": asked} if asked else {}
    )
    words = ["solve", "poisson:9x9x9", "--device", "gpu", "--transport", "nccl"]
    said = succeed(*words, ranks=2, env=env, cwd=tmp_path).stdout
    assert set(re.findall(r"NCCL_PROTO set by environment to (\S+)", said)) == {used}


@pytest.mark.parametrize(
    ("name", "value", "is_ignored"),
    [
        ("NVIDIA_TF32_OVERRIDE", "1", True),
        ("CUBLAS_EMULATE_DOUBLE_PRECISION", "0", False),
        ("NCCL_GRAPH_MIXING_SUPPORT", "0", True),
        ("NCCL_PROTO", "LL,ll128", True),
        ("NCCL_PROTO", "^LL", True),
        ("NCCL_PROTO", "^LL128;allreduce:LL128", True),
        ("NCCL_PROTO", "^LL,LL128", False),
        ("NCCL_PROTO", "Simple", False),
    ],
)
def test_a_variable_that_is_ignored_is_named(name, value, is_ignored):
    assert (f"{name} is ignored" in succeed("--version", env={name: value}).stderr) == is_ignored


@pytest.mark.heavy  # it loads the real UCX, which the other tests keep from the sanitizers
@pytest.mark.parametrize(
    ("mode", "variables", "has_thread"),
    [
        (1, {}, False),
        (2, {}, True),
        (1, {"OMPI_MCA_pml": "ob1"}, True),
        (1, {"SLABWISE_WRITER": "thread"}, True),
    ],
)
def test_the_writer_gives_up_its_thread_for_a_ucx_without_threads(run, mode, variables, has_thread):
    if not is_open_mpi():
        pytest.skip("needs Open MPI")
    env = preloading("mock_ucx") | {"MOCK_THREAD_MODE": str(mode), "OMPI_MCA_pml": "ob1,ucx"}
    result = run(model="cube", n=9, steps=1, env=env | variables)
    assert ("written between steps" not in result.stderr) == has_thread


def limited(flag, kibibytes, *words, cwd):
    script = f'ulimit {flag} {kibibytes}; exec "$@"'
    return execute(["sh", "-c", script, "sh", PROGRAM, *words], {"OMP_NUM_THREADS": "1"}, 60, cwd)


@pytest.mark.host_memory
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_threads_that_would_not_fit_the_address_space_are_refused_with_a_number_that_does(
    tmp_path, flag
):
    words = ["matmul", "random:2000x2000", "random:2000x2000", "--device", "cpu", "--threads"]
    result = limited(flag, 2097152, *words, 16, cwd=tmp_path)
    assert result.returncode == 1
    fitting = re.search(rf"ulimit {flag} .* give --threads (\d+)", result.stderr)[1]
    assert limited(flag, 2097152, *words, fitting, cwd=tmp_path).returncode == 0


@pytest.mark.host_memory
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_a_limit_too_low_to_load_the_libraries_is_named(tmp_path, flag):
    results = (
        limited(flag, limit, "--version", cwd=tmp_path) for limit in range(10**5, 10**7, 10**5)
    )
    result = next(each for each in results if each.returncode != 127)  # the loader's own refusal
    assert result.returncode == 1
    needed = re.search(rf"need ulimit {flag} (\d+)", result.stderr)[1]
    assert limited(flag, needed, "--version", cwd=tmp_path).returncode == 0

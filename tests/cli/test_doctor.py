import json
import os
import shutil
import subprocess
import sys

import pytest

from harness import FAKE_GPU_PROGRAM, PROGRAM, execute, gpu_refusal, launch, refusal, succeed
from jobs import faulty_disk

pytestmark = pytest.mark.both_builds


def examine(folder, *words, code=0, **how):
    result = launch("doctor", "--json", "--dir", folder, *words, **how)
    assert result.returncode == code, result.stderr
    chart = json.loads(result.stdout)
    assert chart["ready"] == (code == 0)
    assert not list(folder.glob("slabwise*"))
    return chart


def findings(chart):
    return {finding["id"]: finding for finding in chart["findings"]}


def outcomes(chart):
    return {check["name"]: check["outcome"] for check in chart["checks"]}


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_transport_and_the_disk_are_tried(tmp_path, device, ranks):
    chart = examine(tmp_path, "--device", device, ranks=ranks)
    expected = {"hdf5": "works"}
    for name in ("staged", "mpi", "nccl", "peer"):
        is_there = name != "nccl" if device == "cpu" else not gpu_refusal(name)
        expected[name] = "works" if is_there and ranks > 1 else "skipped"
    assert outcomes(chart) == expected
    assert [rank["rank"] for rank in chart["per_rank"]] == list(range(ranks))
    assert all(0 < rank["memory_used"] < rank["memory"] for rank in chart["per_rank"])


def test_versions_are_those_of_the_libraries(tmp_path):
    versions = examine(tmp_path, "--device=cpu")["versions"]
    assert execute(["mpirun", "--version"]).stdout.split()[3] in versions["mpi"]
    assert tuple(map(int, versions["hdf5"].split("."))) >= (1, 10)


@pytest.mark.gpu
def test_the_gpu_is_as_nvidia_smi_says(tmp_path):
    if not shutil.which("nvidia-smi"):
        pytest.skip("needs nvidia-smi")
    chart = examine(tmp_path, "--device=gpu")
    (rank,) = chart["per_rank"]
    query = "--query-gpu=uuid,name,driver_version,memory.total,display_active"
    listed = execute(["nvidia-smi", query, "--format=csv,noheader,nounits"]).stdout.splitlines()
    gpus = {line.split(", ")[0][4:].replace("-", ""): line.split(", ")[1:] for line in listed}
    name, driver, mebibytes, display = gpus[rank["uuid"]]
    assert (rank["processor"], chart["versions"]["driver"]) == (name, driver)
    assert rank["memory"] == pytest.approx(int(mebibytes) * 2**20, rel=0.05)
    assert ("display" in findings(chart)) == (display == "Enabled")
    assert rank["bytes_per_second"] > 0


def test_the_printed_verdict_has_a_remedy_for_each_finding(tmp_path):
    words = ["doctor", "--transport=staged", "--gpu-ids=2"]
    printed = succeed(*words, ranks=2, program=FAKE_GPU_PROGRAM, cwd=tmp_path).stdout
    assert "Advice: Ranks share a GPU while another idles: rank 0 (" in printed
    assert printed.count("Advice: ") == printed.count("  Remedy: ")
    assert printed.endswith("Ready to run on 2 GPU ranks, but see the advice.\n")


def test_ranks_on_one_core_are_noticed(tmp_path):
    if os.cpu_count() < 2:
        pytest.skip("needs two cores")
    core = min(os.sched_getaffinity(0))
    command = [
        "mpirun",
        "-np",
        2,
        "taskset",
        "-c",
        core,
        PROGRAM,
        "doctor",
        "--device=cpu",
        "--json",
    ]
    chart = json.loads(execute(command, cwd=tmp_path).stdout)
    assert [rank["cores"] for rank in chart["per_rank"]] == [str(core)] * 2
    assert "--bind-to none" in findings(chart)["one-core"]["remedy"]


@pytest.mark.gpu
def test_ecc_errors_are_as_nvidia_smi_counts_them(tmp_path):
    if not shutil.which("nvidia-smi"):
        pytest.skip("needs nvidia-smi")
    (rank,) = examine(tmp_path, "--device=gpu")["per_rank"]
    query = "uuid,ecc.errors.corrected.volatile.total,ecc.errors.uncorrected.volatile.total"
    listed = execute(["nvidia-smi", f"--query-gpu={query}", "--format=csv,noheader"]).stdout
    (line,) = (line for line in listed.splitlines() if rank["uuid"] in line.replace("-", ""))
    counts = [int(cell) if cell.isdecimal() else None for cell in line.split(", ")[1:]]
    assert [rank["ecc_corrected"], rank["ecc_uncorrected"]] == counts


def test_ranks_under_mps_are_not_said_to_take_turns(tmp_path):
    how = {"ranks": 2, "program": FAKE_GPU_PROGRAM}
    env = {"FAKE_GPUS": "1", "CUDA_MPS_PIPE_DIRECTORY": str(tmp_path)}
    for under_mps, finding in [(False, "shared-gpu"), (True, "mps")]:
        chart = examine(tmp_path, "--transport=staged", env=env, **how)
        assert {"mps", "shared-gpu"} & set(findings(chart)) == {finding}
        assert [rank["under_mps"] for rank in chart["per_rank"]] == [under_mps] * 2
        (tmp_path / "control").touch()


def test_another_program_on_a_ranks_core_is_noticed(tmp_path):
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    spin = [*pinned, sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(spin, stdout=subprocess.PIPE) as spinner:
        try:
            spinner.stdout.readline()
            printed = execute([*pinned, PROGRAM, "doctor", "--device=cpu", "--json"], cwd=tmp_path)
        finally:
            spinner.kill()
    chart = json.loads(printed.stdout)
    if chart["per_rank"][0]["load"] is None:
        pytest.skip("needs a kernel that counts its cores' time")
    assert chart["per_rank"][0]["load"] > 0.9
    assert "busy-host" in findings(chart)


def test_a_slow_link_is_noticed(tmp_path):
    if len(os.sched_getaffinity(0)) < 4:
        pytest.skip("needs four cores")
    doctor = [PROGRAM, "doctor", "--device=cpu", "--threads=1", "--json"]
    command = ["mpirun", "-np", 3, *doctor, ":", "-np", 1, *doctor, "--link-bandwidth=30MB/s"]
    chart = json.loads(execute(command, cwd=tmp_path).stdout)
    assert findings(chart)["slow-link"]["finding"].count("to rank 3") == 3


def test_a_launcher_from_another_mpi_is_named_once(tmp_path):
    hydra = {"MPI_LOCALNRANKS": "2", "PMI_SIZE": "2", "PMI_RANK": "0"}
    finding = findings(examine(tmp_path, "--device=cpu", code=1, env=hydra))["foreign-launcher"]
    assert "mpiexec started 2 processes, but each runs alone" in finding["finding"]
    assert not succeed("doctor", env=hydra | {"PMI_RANK": "1"}).stdout

    words = ["nbody", "--model=cube", "--steps=0", "--dry-run", "--device=cpu"]
    assert "but each runs alone" in succeed(*words, env=hydra).stderr
    assert "but each runs alone" not in succeed(*words, ranks=2).stderr


def test_a_disk_that_fails_is_a_fault(tmp_path):
    chart = examine(
        tmp_path, "--device=cpu", code=1, ranks=2, env=faulty_disk(file="trial", writes="full 0")
    )
    assert (outcomes(chart)["hdf5"], outcomes(chart)["mpi"]) == ("fails", "works")
    assert findings(chart)["hdf5"]["level"] == "fault"


def test_a_transport_that_fails_is_a_fault_only_if_runs_take_it(tmp_path):
    if not gpu_refusal():
        pytest.skip("needs a machine on which NCCL finds no GPU")
    chart = examine(tmp_path, ranks=2, program=FAKE_GPU_PROGRAM, env={"FAKE_GPUS": "1"})
    assert (outcomes(chart)["staged"], outcomes(chart)["hdf5"]) == ("works", "works")
    if not chart["versions"]["nccl"]:
        pytest.skip("needs a build with NCCL")
    assert findings(chart)["transport"]["level"] == "advice"

    chart = examine(tmp_path, "--transport=nccl", code=1, ranks=2, program=FAKE_GPU_PROGRAM)
    assert outcomes(chart)["nccl"] == "fails"
    assert "NCCL" in findings(chart)["transport"]["remedy"]

    chart = examine(tmp_path, ranks=2, program=FAKE_GPU_PROGRAM, env={"FAKE_GPUS": "2"})
    assert (outcomes(chart)["peer"], findings(chart)["transport"]["level"]) == ("works", "advice")

    unlinked = {"CUDA_VISIBLE_DEVICES": "0,2"}
    chart = examine(tmp_path, code=1, ranks=2, program=FAKE_GPU_PROGRAM, env=unlinked)
    assert outcomes(chart) == {"hdf5": "works", "staged": "works", "nccl": "fails"}
    assert findings(chart)["transport"]["level"] == "fault"

    slices = {"FAKE_GPUS": "2", "FAKE_MIG": "1"}
    chart = examine(tmp_path, ranks=2, program=FAKE_GPU_PROGRAM, env=slices)
    assert findings(chart)["transport"]["level"] == "advice"
    assert "--transport staged" in findings(chart)["transport"]["remedy"]


@pytest.mark.heavy
def test_ranks_that_get_stuck_in_a_transport_still_give_a_verdict(tmp_path):
    stuck = ["--device=cpu", "--link-latency=9s", "--timeout=5s"]
    verdict = examine(tmp_path, *stuck, code=1, ranks=2)["verdict"]
    assert verdict.startswith("Not finished: the ranks got stuck in the staged transport.")


def test_bad_usage_is_refused(tmp_path):
    assert "is not a folder" in refusal("doctor", "--dir", tmp_path / "absent", ranks=2)
    assert "needs GPUs" in refusal("doctor", "--device=cpu", "--transport=nccl", ranks=2)
    assert "goes after --dir" in refusal("doctor", tmp_path)

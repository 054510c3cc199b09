"""Which GPU each rank takes in the layouts that sites use, under real launchers: fake_gpus.c."""

import json

import pytest

from cluster import AGAIN_IF_MPI_CRASHES, MPIRUN, SRUN, TWO_NODES
from harness import FAKE_GPU_PROGRAM

pytestmark = AGAIN_IF_MPI_CRASHES

BINDING = {"shared-gpu", "shared-gpu-beside-idle", "idle-gpu", "hidden-peers"}


def on_each_rank(assignment):
    return f"""launcher+=(sh -c 'export {assignment}; exec "$0" "$@"')"""


def examine(slurm, folder, sbatch, site):
    env = {"SLABWISE_PROGRAM": str(FAKE_GPU_PROGRAM)}
    words = ["--json", "--transport=staged"]
    return slurm.submit(folder, "doctor.sbatch", *words, sbatch=sbatch, site=site, env=env)


LAYOUTS = {
    "all visible": (TWO_NODES, SRUN, [0, 1, 0, 1], set()),
    "one per task": (
        TWO_NODES,
        f"{SRUN}; launcher+=(--gpus-per-task=1)",
        [0, 1, 0, 1],
        {"hidden-peers"},
    ),
    "reordered": (
        TWO_NODES,
        on_each_rank("CUDA_VISIBLE_DEVICES=$((1 - SLURM_LOCALID)),$SLURM_LOCALID"),
        [1, 0, 1, 0],
        set(),
    ),
    "reordered alike": (TWO_NODES, on_each_rank("CUDA_VISIBLE_DEVICES=1,0"), [1, 0, 1, 0], set()),
    "mpirun in a job": (TWO_NODES, MPIRUN, [0, 1, 0, 1], set()),
    "more ranks than GPUs": (["--ntasks-per-node=3"], SRUN, [0, 1, 0], {"shared-gpu"}),
    "fewer ranks than GPUs": (["--ntasks-per-node=1"], SRUN, [0], {"idle-gpu"}),
}


@pytest.mark.parametrize(("sbatch", "site", "taken", "advice"), LAYOUTS.values(), ids=LAYOUTS)
def test_ranks_spread_over_the_gpus(slurm, tmp_path, sbatch, site, taken, advice):
    job = examine(slurm, tmp_path, sbatch, site)
    assert job.end() == (0, 0), job.said()
    chart = json.JSONDecoder().raw_decode(job.said(), job.said().index("{"))[0]
    assert [int(rank["uuid"][:2], 16) for rank in chart["per_rank"]] == taken
    assert {finding["id"] for finding in chart["findings"]} & BINDING == advice
    assert [check["outcome"] for check in chart["checks"] if check["name"] == "hdf5"] == ["works"]
    if sbatch == TWO_NODES:
        peers = ["none"] * 4 if advice else ["1", "0", "3", "2"]
        assert [rank["reaches"] for rank in chart["per_rank"]] == peers
        assert [rank["host"] for rank in chart["per_rank"]] == ["node1"] * 2 + ["node2"] * 2


def test_a_node_without_gpus_is_named(slurm, tmp_path):
    job = examine(slurm, tmp_path, TWO_NODES, on_each_rank("FAKE_GPUS=$((4 - 4 * SLURM_NODEID))"))
    assert job.end() == (1, 0)
    assert job.said().count("slabwise: error: rank 2 on node2 has no GPU") == 1


def test_a_job_without_gpus_runs_on_the_cpu(slurm, tmp_path):
    job = examine(slurm, tmp_path, ["--nodes=2", "--gpus-per-node=0"], "export FAKE_GPUS=0")
    assert job.end() == (0, 0), job.said()
    assert "Ready to run on 4 CPU ranks" in job.said()

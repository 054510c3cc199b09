"""A dry run's memory, against what the allocator and the kernel count in the real run."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from harness import launch, refusal, succeed, write_typed_snapshot
from systems import grid

EACH_STEP = "--checkpoint-every 1steps"
FEW_ITERATIONS = "--max-iterations 3 --checkpoint-every 2steps"
PRODUCT = "matmul random:{}x32 random:32x2000 --precision double --output c.npy"


def plan_and_run(parent, command, device, ranks):
    folder = Path(tempfile.mkdtemp(dir=parent))
    words = [*command.split(), "--device", device, "--threads", 1]
    dry = succeed(*words, "--dry-run", "--json", "--ranks", ranks, cwd=folder)
    result = launch(*words, "--dir", "run", ranks=ranks, cwd=folder)
    assert result.returncode == (3 if words[0] == "solve" else 0), result.stderr
    return json.loads(dry.stdout), folder / "run"


def largest(run, field):
    return max(rank[field] for rank in json.loads((run / "summary.json").read_text())["per_rank"])


@pytest.mark.parametrize(
    ("command", "excess"),
    [
        ("nbody --model cube --n 20000 --steps 0", 0.01),
        (f"{PRODUCT.format(900)} --method native {EACH_STEP}", 0.01),
        # The halo is over a tenth of it. Another rank has the most rows.
        (f"solve poisson:100x100x6 --reorder off {FEW_ITERATIONS}", 0.06),
        (f"solve poisson:300x300x2 --reorder off {FEW_ITERATIONS}", 0.05),  # under a plane each
        (f"solve poisson:100x100x6 {FEW_ITERATIONS}", 0.05),
    ],
    ids=["direct", "native", "cg", "thin", "reordered"],
)
def test_the_plan_is_the_fullest_devices_memory(command, excess, device, tmp_path):
    plan, run = plan_and_run(tmp_path, command, device, ranks=3)
    assert 0.99 < plan["device_bytes"] / largest(run, "peak_memory") < 1 + excess


@pytest.mark.host_memory
@pytest.mark.parametrize(
    ("command", "small", "large"),
    [
        ("nbody --model lcdm --box 100Mpc --steps 1 --n {} " + EACH_STEP, 12**3, 48**3),
        (f"{PRODUCT} --method emulated {EACH_STEP}", 100, 4000),
        ("solve random:{0}x{0} " + FEW_ITERATIONS, 50, 1500),
        ("solve ../{}.mtx " + FEW_ITERATIONS, 9, 400),
    ],
    ids=["treepm", "emulated", "generated", "file"],
)
def test_the_plan_covers_the_resident_memory(command, small, large, tmp_path):
    """A small run takes out the libraries' share. The plan also counts what a run may not need."""
    planned, resident = [], []
    for size in (small, large):
        if ".mtx" in command:
            scipy.io.mmwrite(tmp_path / f"{size}.mtx", grid(size, size, wind=0.3))
        plan, run = plan_and_run(tmp_path, command.format(size), "cpu", ranks=2)
        planned.append(plan["host_bytes"] + plan["device_bytes"])
        resident.append(largest(run, "peak_host_memory"))
    least = 0.55 if "lcdm" in command else 0.65  # a box is planned with haloes
    assert least < (resident[1] - resident[0]) / (planned[1] - planned[0]) < 1.15
    assert 0.8 < (run / "checkpoint.hdf5").stat().st_size / plan["checkpoint_bytes"] < 1.05


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_the_plan_of_the_most_bodies_does_not_overflow(gravity, tmp_path):
    def planned(bodies):
        words = f"nbody --model plummer --n {bodies} --gravity {gravity} --steps 1 --device cpu"
        error = refusal(*words.split(), code=1, cwd=tmp_path)
        return float(re.search(r"need ([\d.]+) EiB", error)[1])

    assert planned("4e18") == pytest.approx(10 * planned("4e17"), rel=0.01)


@pytest.mark.host_memory
@pytest.mark.heavy
def test_a_box_with_its_snapshots_and_spectra_holds_what_is_planned(device, tmp_path):
    """The second snapshot lies between two steps."""
    command = "nbody --model lcdm --box 100Mpc --z-end 48.7 --n {}^3"
    (few, least), (plan, run) = (
        plan_and_run(tmp_path, command.format(side), device, ranks=1) for side in (8, 84)
    )
    assert 0.99 < plan["device_bytes"] / largest(run, "peak_memory") < 1.01
    keys = ["host_bytes", "device_bytes"][: 1 + (device == "cpu")]
    resident = largest(run, "peak_host_memory") - largest(least, "peak_host_memory")
    assert resident < 1.1 * sum(plan[key] - few[key] for key in keys)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("size", "spread", "mesh"),
    [(1e-3, 0, 96), ([0.01, 1, 1], 0, 128), (1e-3, 0, 168), (1, 2, 168)],
    ids=["clump", "sheet", "clump-in-tiles", "unequal-masses"],
)
def test_the_plan_of_a_box_follows_its_input(size, spread, mesh, device, tmp_path):
    random, bodies = np.random.default_rng(0), 240_000
    position = random.random((bodies, 3))
    position[bodies // 4 :] = 0.3 + np.array(size) * position[bodies // 4 :]
    mass = random.lognormal(0, spread, bodies) / bodies
    path = write_typed_snapshot(tmp_path / "box.hdf5", [0, bodies], mass, position)
    box = f"--box 1 --mesh {mesh} --softening 1e-3 --dt 1e-9 --steps 1"
    plan, run = plan_and_run(tmp_path, f"nbody --input {path} {box}", device, ranks=8)
    assert 1 < plan["device_bytes"] / largest(run, "peak_memory") < 1.8


@pytest.mark.parametrize("bodies", [256**3, 800**3, 2 * 400**3, 10**8, 3 * 10**8])
def test_a_box_takes_130_bytes_a_body_of_the_device_and_80_of_the_host(bodies):
    is_cube = round(bodies ** (1 / 3)) ** 3 == bodies
    model = "lcdm --box 1000Mpc --z-end 0" if is_cube else "cube --box 1 --t-end 1"
    words = f"nbody --model {model} --n {bodies} --device cpu --ranks 1"
    plan = json.loads(succeed(*words.split(), "--dry-run", "--json").stdout)
    assert plan["device_bytes"] < 130 * bodies
    assert plan["host_bytes"] < 80 * bodies


@pytest.mark.parametrize(("side", "ranks"), [(800, 8), (6400, 1000)])
@pytest.mark.heavy
def test_a_large_box_on_several_ranks_takes_180_bytes_a_body_with_its_haloes(side, ranks):
    words = f"nbody --model lcdm --box 1000Mpc --z-end 0 --n {side}^3 --device cpu --ranks {ranks}"
    plan = json.loads(succeed(*words.split(), "--dry-run", "--json").stdout)
    assert plan["device_bytes"] < 180 * side**3 / ranks
    assert plan["host_bytes"] < 80 * side**3 / ranks

"""Massless bodies in open space, against NumPy's direct sum."""

import numpy as np
import pytest

from harness import refusal, write_table, write_typed_snapshot
from reference import cluster, forces, relative_errors

EVALUATE = {"integrator": "leapfrog", "steps": 0, "save_forces": True}
STEP = EVALUATE | {"steps": 2, "dt": 1e-3}


def mostly_massless(count, massive):
    """The massive bodies lie anywhere in the order."""
    mass, position, velocity = cluster(count, seed=5)
    mass[np.random.default_rng(6).permutation(count)[massive:]] = 0
    return mass, position, velocity


def worst_error(state, softening, constant=1.0):
    """Of accelerations and potentials, for some massive and some massless bodies."""
    mass = state["Masses"]
    targets = np.r_[np.flatnonzero(mass)[:20], np.linspace(0, len(mass) - 1, 60).astype(int)]
    acceleration, potential = forces(mass, state["Coordinates"], softening, constant, targets)
    return max(
        relative_errors(state["Acceleration"][targets], acceleration).max(),
        np.abs(state["Potential"][targets] / potential - 1).max(),
    )


@pytest.mark.parametrize(("count", "massive"), [(77, 3), (1003, 121)])
def test_direct_sums_are_exact_and_the_same_on_any_ranks(run_on_device, tmp_path, count, massive):
    counts, lengths = [0, count - 40, 33, 7], [0, 0.1, 0.02, 0.3]
    path = write_typed_snapshot(tmp_path / "bodies.hdf5", counts, *mostly_massless(count, massive))
    problem = STEP | {"input": path, "softening": "1:0.1,2:0.02,3:0.3", "G": 3}
    one, *others = (
        run_on_device(**problem, gravity="direct", precision="single", ranks=ranks)
        for ranks in (1, 2, 3, 5, 8)
    )
    assert worst_error(one.snapshot(-1), np.repeat(lengths, counts), 3) < 1e-13
    assert all(other.output() == one.output() for other in others)


def test_more_sources_than_are_gathered_at_once(run_on_device, tmp_path):
    mass, position, _ = mostly_massless(17_000, 16_990)
    path = write_typed_snapshot(tmp_path / "bodies.hdf5", [0, len(mass)], mass, position)
    problem = EVALUATE | {"input": path, "softening": 0, "gravity": "direct", "precision": "double"}
    one, three = (run_on_device(**problem, ranks=ranks) for ranks in (1, 3))
    assert worst_error(one.snapshot(0), 0) < 1e-13
    assert three.output() == one.output()


@pytest.mark.heavy
def test_in_a_tree_they_cost_nothing_as_sources(run_on_device, tmp_path):
    """A body meets no more than the massive ones, and in a distant clump hardly those."""
    mass, position, velocity = mostly_massless(8000, 800)
    clumped = np.where(mass[:, None] > 0, position, 1e-3 * position + 100)

    def evaluate(mass, position, ranks=1):
        path = write_typed_snapshot(tmp_path / "in.hdf5", [0, 8000], mass, position, velocity)
        return run_on_device(**STEP, input=path, softening=0.01, gravity="tree", ranks=ranks)

    mixed = evaluate(mass, position)
    assert worst_error(mixed.snapshot(0), 0.01) < 5e-3
    assert evaluate(mass, position, ranks=5).output() == mixed.output()
    assert 0 < mixed.summary["pairs_per_body"] < 2 * 800  # a short leaf counts as a full one
    assert evaluate(mass, clumped).summary["pairs_per_body"] < 1.1 * 800 * 800 / 8000


@pytest.mark.parametrize("simd", ["plain", "avx2"])
def test_narrower_vectors_are_as_right(run, tmp_path, simd):
    path = write_table(tmp_path / "bodies.txt", *mostly_massless(203, 9))
    result = run(**EVALUATE, input=path, softening=0, env={"SLABWISE_SIMD": simd})
    assert worst_error(result.snapshot(0), 0) < 1e-13


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_events_order_all_accesses(run, tmp_path, gravity):
    path = write_table(tmp_path / "bodies.txt", *mostly_massless(500, 100))
    problem = STEP | {"input": path, "softening": 0.01, "gravity": gravity, "ranks": 3}
    assert run(**problem, device="check").output() == run(**problem, device="cpu").output()


@pytest.mark.parametrize("massive", [4, 90])
@pytest.mark.parametrize(("gravity", "most"), [("direct", 1e-13), ("tree", 5e-3)])
def test_they_may_share_a_point_without_softening(run_on_device, tmp_path, gravity, most, massive):
    mass, position, _ = mostly_massless(100, massive)
    position[mass == 0] = 0.1, 0.2, 0.3
    path = write_table(tmp_path / "bodies.txt", mass, position)
    result = run_on_device(
        **EVALUATE, input=path, softening=0, gravity=gravity, precision="single", ranks=2
    )
    apart = position[mass > 0] - [0.1, 0.2, 0.3]
    exact = mass[mass > 0] / np.linalg.norm(apart, axis=1) ** 3 @ apart
    assert relative_errors(result.snapshot(0)["Acceleration"][mass == 0], exact[None]).max() < most
    assert "warning: the force" not in result.stderr


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_one_at_an_unsoftened_mass_is_named(device, tmp_path, gravity):
    mass, position, _ = cluster(100, seed=5)
    mass[3:], position[70] = 0, position[1]
    path = write_table(tmp_path / "bodies.txt", mass, position)
    words = ["nbody", "--input", path, "--gravity", gravity, "--steps=0", "--device", device]
    assert "bodies 2 and 71" in refusal(*words, ranks=2, cwd=tmp_path)

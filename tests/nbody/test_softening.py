"""A softening length for each type: the forces, and all that carries the lengths."""

import shutil

import h5py
import numpy as np
import pytest

from harness import ROOT, flags, inspect, refusal, succeed, write_typed_snapshot
from jobs import results
from reference import cluster, forces, relative_errors

DATA = ROOT / "tests" / "data"
MERGER = {"model": "merger", "n": 700, "dt": 0.02, "softening": "1:0.1,2:0.03"}
LENGTHS = [0.3, 0.05, 0.05, 0.0, 0.7, 0.01]


def spelled(lengths):
    return ",".join(f"{kind}:{length}" for kind, length in enumerate(lengths))


@pytest.mark.parametrize(("precision", "limit"), [("single", 1e-6), ("double", 1e-13)])
@pytest.mark.parametrize("large", [False, True])
def test_a_pair_takes_the_mean_of_the_squares(
    run_on_device, device, tmp_path, precision, limit, large
):
    """Types end inside tiles and on their edges, and several lie in one tile."""
    counts = [1024, {"cpu": 4000, "gpu": 140000}[device], 700] if large else [64, 300, 45]
    counts += [2, 1, 401]
    mass, position, _ = cluster(sum(counts), seed=1)
    mass[: counts[0] + counts[1]] = 1 / len(mass)
    position[-1] = position[-403]  # with a body that has no softening of its own
    found = run_on_device(
        input=write_typed_snapshot(tmp_path / "bodies.hdf5", counts, mass, position),
        softening=spelled(LENGTHS),
        gravity="direct",
        precision=precision,
        steps=0,
        save_forces=True,
        ranks=3 if large else 1,
    ).snapshot(0)
    edges = np.cumsum(counts)
    targets = np.r_[0 : len(mass) : len(mass) // 100, edges - 1, edges[:-1]]
    lengths = np.repeat(LENGTHS, counts)
    acceleration, potential = forces(mass, position, lengths, targets=targets)
    assert relative_errors(found["Acceleration"][targets], acceleration).max() < 30 * limit
    np.testing.assert_allclose(found["Potential"][targets], potential, rtol=10 * limit)


def test_ranks_a_resume_and_the_runs_own_files_give_the_same_bits(run_on_device, device):
    whole = run_on_device(**MERGER, steps=4, snapshot_every=0.04)
    assert "softening 1:0.1,2:0.03" in whole.stderr
    again = run_on_device(whole.dir / "run.ini", ranks=5)
    assert again.output() == whole.output()
    rest = run_on_device(input=whole.paths[1], dt=0.02, steps=2, ranks=2)
    assert rest.paths[-1].read_bytes() == whole.paths[-1].read_bytes()

    half = run_on_device(**MERGER, steps=2, snapshot_every=0.04, ranks=3).dir
    resume = ["nbody", "--resume", "--dir", half, "--device", device, "--steps", 4]
    assert "softening is 1:0.1,2:0.04, but the run has 1:0.1,2:0.03" in refusal(
        *resume, "--softening", "1:0.1,2:0.04"
    )
    succeed(*resume, "--softening", "2:.03, 1:1e-1, 4:7")
    assert results(half) == results(whole.dir)


def test_equal_lengths_are_one_length(run):
    problem = {"model": "merger", "n": 300, "steps": 2, "units": "gadget"}
    one = run(**problem, softening=0.5)
    assert run(**problem, softening="0:3,1:500pc,2:0.5kpc").output() == one.output()
    with h5py.File(one.paths[0]) as file:
        assert "SofteningOfType" not in file["Slabwise"].attrs


@pytest.mark.parametrize("name", ["snapshot-v3.hdf5", "checkpoint-v4.hdf5"])
def test_the_first_formats_with_lengths_by_type_still_open(run, name):
    found = inspect(DATA / name)
    assert (found["softening"], found["softening_of_type"]) == (0.03, [0, 0.1, 0.03, 0, 0, 0])
    assert "softening  1:0.1,2:0.03\n" in succeed("inspect", DATA / name).stdout
    state = run(input=DATA / name, steps=0, save_forces=True).snapshot(0)
    exact, _ = forces(state["Masses"], state["Coordinates"], np.repeat([0.1, 0.03], 4))
    assert relative_errors(state["Acceleration"], exact).max() < 1e-5


def test_a_damaged_length_is_refused(tmp_path):
    path = shutil.copyfile(DATA / "snapshot-v3.hdf5", tmp_path / "snapshot")
    with h5py.File(path, "r+") as file:
        file["Slabwise"].attrs["SofteningOfType"] = [0, 0.1, np.nan, 0, 0, 0]
    assert "softening of type 2 is out of range" in refusal("inspect", path)


def test_the_step_follows_the_pairs_own_length(run, tmp_path):
    """Two unit masses at one point, with a length of sqrt(50), fall in a time of 13.3."""
    position = np.array([[0, 0, 0], [0, 0, 0], [1e3, 0, 0.0]])
    path = write_typed_snapshot(tmp_path / "pair.hdf5", [0, 1, 1, 1], np.ones(3), position)
    assert "Chose --dt 0.1 " in run(input=path, softening="1:10,2:0,3:0.001", steps=1).stderr


def test_a_collision_names_the_pair_that_lacks_softening(tmp_path):
    path = write_typed_snapshot(tmp_path / "pile.hdf5", [0, 1, 2], np.ones(3), np.ones((3, 3)))
    options = {"input": path, "softening": "1:1,2:0", "steps": 0, "dir": tmp_path / "run"}
    error = refusal("nbody", *flags(options), "--device", "cpu")
    assert "bodies 2 and 3 " in error
    assert "give a --softening for type 2" in error


@pytest.mark.parametrize(
    ("softening", "more", "message"),
    [
        ("1:0.1", {}, "no length for type 2"),
        ("1:0.1,2:0.2,1:0.1", {}, "type 1 is named twice"),
        ("1:0.1,6:0.2", {}, "the types are 0 to 5"),
        ("1:0,1,2:0,2", {}, "'1' is not a type with its length"),
        ("1:0.1 2:0.2", {}, "is not a type with its length"),
        ("1:0.1,2:-1", {}, "'-1' is not a length"),
        ("1:0.1,2:1pc", {}, "has a physical unit"),
        ("1:0.1,2:0", {}, "without a softening length for every type"),
    ],
)
def test_bad_lengths_are_refused(softening, more, message):
    options = {"model": "merger", "steps": 1, "softening": softening, "dry_run": True} | more
    assert message in refusal("nbody", *flags(options), "--device", "cpu")

"""TreePM against Ewald sums."""

import numpy as np
import pytest

from boxes import clustered_bodies, ewald, random_bodies
from harness import refusal, write_table
from reference import relative_errors

CELLS = 6  # along a side, with the least usual mesh and the default accuracy


@pytest.fixture
def evaluate(run_on_device, tmp_path):
    def snapshot_of(mass, position, **options):
        table = write_table(tmp_path / "bodies.txt", mass, position)
        options = {"box": 1, "steps": 0, "save_forces": True} | options
        return run_on_device(input=table, **options).snapshot(0)

    return snapshot_of


def errors_of(snapshot, softening=0.0, count=400):
    mass, box = snapshot["Masses"], snapshot["BoxSize"]
    targets = np.random.default_rng(0).permutation(len(mass))[:count]
    exact, _ = ewald(mass, snapshot["Coordinates"] / box, targets, softening / box)
    return relative_errors(snapshot["Acceleration"][targets] * box**2, exact)


def test_a_unit_mass_has_the_published_pull_and_so_has_the_judge(evaluate):
    mass = np.array([1.0, 0, 0, 0])
    position = np.array([[0, 0, 0], [0.25, 0, 0], [0.1, 0, 0], [0.1, 0.2, 0.3]])
    published = np.array(
        [
            [-14.7535404235, 0, 0],
            [-99.5686510552, 0, 0],
            [-1.6961090916, -3.2535693122, -4.428951032],
        ]
    )
    assert relative_errors(ewald(mass, position, [1, 2, 3])[0], published).max() < 1e-5
    found = evaluate(mass, position, accuracy=1e-4, ranks=2)
    assert relative_errors(found["Acceleration"][1:], published).max() < 3e-4
    assert np.abs(found["Acceleration"][0]).max() < 1e-4
    assert found["Potential"][0] == pytest.approx(2.8372975, rel=1e-4)  # Madelung's constant


@pytest.mark.heavy
@pytest.mark.parametrize("bodies", [random_bodies, clustered_bodies])
def test_the_errors_stay_under_the_accuracy(evaluate, bodies):
    mass, position = bodies(32**3)
    targets = np.random.default_rng(0).permutation(len(mass))[:400]
    exact, _ = ewald(mass, position, targets, 8e-4)
    for asked in ({"ranks": 3}, {"accuracy": 3e-4, "ranks": 2}, {"accuracy": 1e-4}):
        found = evaluate(mass, position, softening=8e-4, **asked)["Acceleration"][targets]
        median, tail = np.percentile(relative_errors(found, exact), [50, 99])
        print(f"median {median:.2g}, 99th percentile {tail:.2g} with {asked}")
        assert median < asked.get("accuracy", 3e-3)
        assert tail < 2e-2 / 3e-3 * asked.get("accuracy", 3e-3)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("side", "accuracy", "limit"), [(32, 3e-3, 3e-3), (29, 3e-3, 3e-3), (32, 3e-4, 1e-3)]
)
def test_a_barely_displaced_lattice_gains_less(run_on_device, device, side, accuracy, limit):
    """Its errors add up in step, so they fall more slowly with the accuracy."""
    lattice = {"model": "lcdm", "n": f"{side}^3", "box": f"{side}Mpc", "accuracy": accuracy}
    snapshot = run_on_device(**lattice, steps=0, save_forces=True).snapshot(0)
    snapshot["Acceleration"] /= 43007.1
    errors = errors_of(snapshot, 25, 400 if device == "gpu" else 100)
    print(f"median {np.median(errors):.2g}, 99th percentile {np.percentile(errors, 99):.2g}")
    assert np.median(errors) < limit


@pytest.mark.heavy
def test_a_zooms_finest_bodies_get_the_opening_angle_of_their_own_crowding(evaluate):
    """They fill the central eight places of a coarse lattice, so their pulls nearly cancel."""
    coarse = (np.indices((8, 8, 8)).reshape(3, -1).T + 0.5) / 8
    coarse = coarse[np.abs(coarse - 0.5).max(axis=1) > 0.1]
    fine = 0.375 + (np.indices((40, 40, 40)).reshape(3, -1).T + 0.5) / 160
    fine += np.random.default_rng(1).normal(0, 0.05 / 160, fine.shape)
    mass = np.concatenate([np.full(len(fine), 160.0**-3), np.full(len(coarse), 8.0**-3)])
    found = evaluate(mass, np.vstack([fine, coarse]), softening=1e-4)
    error = np.median(errors_of(found, 1e-4, 60))
    print(f"median {error:.2g}")
    assert error < 2e-2  # the usual angle gives 5e-2


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(6))
def test_any_box_mesh_and_softening_keep_the_accuracy(evaluate, seed):
    random = np.random.default_rng(seed)
    mass, position = (random_bodies, clustered_bodies)[seed % 2](random.integers(200, 3000), seed)
    box = 10 ** random.uniform(-8, 12)
    softening = box * [0, 1e-3, 0.04][seed % 3]
    options = {"mesh": random.integers(16, 70), "ranks": random.integers(1, 5), "accuracy": 1e-3}
    found = evaluate(mass * box, (position - 2) * box, box=box, softening=softening, **options)
    assert ((found["Coordinates"] >= 0) & (found["Coordinates"] < box)).all()
    assert np.median(errors_of(found, softening, 60)) < 1e-3


@pytest.mark.heavy
def test_a_mesh_that_is_far_too_coarse_keeps_it_too(evaluate):
    errors = errors_of(evaluate(*random_bodies(10**5), mesh=16, ranks=2), count=40)
    assert np.median(errors) < 3e-3


@pytest.mark.parametrize("bodies", [random_bodies, clustered_bodies])
def test_the_potential_has_a_mean_of_zero(evaluate, bodies):
    mass, position = bodies(4000)
    _, exact = ewald(mass, position, range(0, 4000, 20))
    found = evaluate(mass, position, ranks=3)["Potential"][::20]
    assert np.median(np.abs(found - exact)) < 2e-3 * exact.std()


def test_bodies_on_cuts_and_edges_and_a_close_pair_across_each(evaluate):
    mass, position = random_bodies(600)
    for plane in range(CELLS + 1):
        position[plane] = [plane / CELLS, 1.0 if plane % 2 else -1e-30, 0.1 * plane]
        position[10 + 2 * plane] = [plane / CELLS - 1e-5, 0.1 * plane + 0.2, 1 - 1e-5]
        position[11 + 2 * plane] = [plane / CELLS + 1e-5, 0.1 * plane + 0.2, 1 + 1e-5]
    position[30] = [np.nextafter(1, 0), np.nextafter(1, 0), 0.9]
    alone, *spread = (evaluate(mass, position, ranks=ranks) for ranks in (1, CELLS, 8))
    errors = relative_errors(alone["Acceleration"][:31], ewald(mass, position, range(31))[0])
    assert errors[10:24].max() < 2e-3
    assert errors.max() < 3e-2
    assert alone["Coordinates"].max() < 1
    for other in spread:
        assert (other["Acceleration"] == alone["Acceleration"]).all()


def test_all_bodies_in_one_cell_and_many_at_one_point(evaluate):
    mass, position = random_bodies(5000)
    position = 0.4 + 0.01 * position
    position[:700] = position[0]
    alone, spread = (evaluate(mass, position, softening=1e-4, ranks=ranks) for ranks in (1, 5))
    assert np.median(errors_of(alone, 1e-4, 100)) < 3e-3
    assert alone["Potential"][:3] == pytest.approx(
        ewald(mass, position, range(3), 1e-4)[1], rel=1e-3
    )
    assert (spread["Acceleration"] == alone["Acceleration"]).all()


@pytest.mark.heavy
def test_the_pairs_of_a_body_grow_slowly_as_its_cell_fills(run_on_device, tmp_path):
    def pairs(count):
        table = write_table(tmp_path / "bodies.txt", *clustered_bodies(count))
        options = {"mesh": 64, "softening": 1e-4, "dt": 1e-9, "snapshot_every": "never"}
        return run_on_device(input=table, box=1, steps=1, **options).summary["pairs_per_body"]

    few, many = pairs(10_000), pairs(160_000)
    print(f"{few:.0f} and {many:.0f} pairs")
    assert many < 5 * few  # without trees it would be 16 times as many


@pytest.mark.parametrize(("size", "softening"), [(3e-4, 1e-8), (3e-6, 1e-8), (1e-12, 1e-4)])
@pytest.mark.heavy
def test_a_tight_clump_does_not_cost_its_square(run_on_device, tmp_path, size, softening):
    """Each size takes a deeper sort than the last. The judge is a direct sum of the clump."""
    mass, position = random_bodies(40_000)
    position[1000:] = 0.3 + size * position[1000:]
    table = write_table(tmp_path / "bodies.txt", mass, position)
    problem = {"input": table, "box": 1, "softening": softening, "dt": 1e-30, "steps": 1}
    alone, spread = (run_on_device(**problem, save_forces=True, ranks=ranks) for ranks in (1, 3))
    assert alone.summary["pairs_per_body"] < len(mass) / 8
    assert spread.output() == alone.output()

    apart = position[1000:, None] - position[1000:1020]
    inverse = (np.square(apart).sum(2) + softening**2 + np.eye(*apart.shape[:2])) ** -0.5
    np.fill_diagonal(inverse, 0)
    found = alone.snapshot(0)
    assert found["Potential"][1000:1020] == pytest.approx(-mass[1000:] @ inverse, rel=5e-3)
    if size > softening:
        exact = np.einsum("j,ji,jik->ik", mass[1000:], inverse**3, apart)
        assert np.median(relative_errors(found["Acceleration"][1000:1020], exact)) < 1e-2


def test_unsoftened_bodies_at_one_point_are_named(device, tmp_path):
    mass, position = random_bodies(50)
    position[[7, 41]] = [[0, 0.5, 0.25], [np.nextafter(1, 0), 0.5, 0.25]]
    words = ["--input", write_table(tmp_path / "bodies.txt", mass, position), "--device", device]
    error = refusal("nbody", *words, "--box=1", "--steps=0", ranks=3, cwd=tmp_path)
    assert "bodies 8 and 42" in error
    assert "only 1.11e-16 apart" in error

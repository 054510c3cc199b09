"""Forces against a float64 sum."""

import numpy as np
import pytest

from harness import write_table
from reference import cluster, forces, relative_errors

LIMIT = {"single": 1e-6, "double": 1e-13}
both_precisions = pytest.mark.parametrize("precision", LIMIT)


def errors_of(run, tmp_path, mass, position, softening, constant=1.0, targets=None, **options):
    path = write_table(tmp_path / "bodies.txt", mass, position)
    options |= {"gravity": "direct", "steps": 0, "save_forces": True}
    found = run(input=path, softening=softening, **options).snapshot(0)
    acceleration, potential = forces(mass, position, softening, constant, targets)
    chosen = slice(None) if targets is None else targets
    return (
        relative_errors(found["Acceleration"][chosen], acceleration),
        np.abs(found["Potential"][chosen] / potential - 1),
    )


def close_pair(position, distance):
    position[700] = position[3] + distance * np.array([0.6, 0, 0.8])
    return position


def outlier(position):
    position[24] = [1e6, -2e5, 3e5]  # one of the bodies that the frame is fitted to
    return position


CASES = {  # how masses and positions change, the softening, and G
    "softened": (lambda m, x: (m, x), 0.03, 1.0),
    "unsoftened": (lambda m, x: (m, x), 0.0, 1.0),
    "si": (lambda m, x: (m * 2e41, x * 3e20), 1e19, 6.6743e-11),
    "tiny": (lambda m, x: (m * 1e-60, x * 1e-40), 0.0, 1.0),
    "far-from-origin": (lambda m, x: (m, x + np.array([1e6, -1e6, 5e5])), 0.03, 1.0),
    "close-pair": (lambda m, x: (m, close_pair(x, 1e-6)), 0.0, 1.0),
    "outlier": (lambda m, x: (m, outlier(x)), 0.03, 1.0),
    "test-particles": (lambda m, x: (np.where(np.arange(len(m)) % 3, 0, m), x), 0.03, 1.0),
}


@pytest.mark.heavy
@both_precisions
@pytest.mark.parametrize("case", CASES)
def test_median_error_is_under_the_limit(run_on_device, tmp_path, case, precision):
    change, softening, constant = CASES[case]
    mass, position = change(*cluster(1500, seed=1)[:2])
    units = "si" if case == "si" else "nbody"
    for errors in errors_of(
        run_on_device,
        tmp_path,
        mass,
        position,
        softening,
        constant,
        precision=precision,
        units=units,
    ):
        print(f"median error {case} {precision}: {np.median(errors):.1e}")
        assert np.median(errors) < LIMIT[precision]
        assert np.sort(errors)[-3] < 300 * LIMIT[precision]  # all but a close pair
        assert errors[24] < 10 * LIMIT[precision]


@pytest.mark.heavy
@both_precisions
@pytest.mark.parametrize(
    ("heavy", "distance"), [(1e14, 1e7), (1e18, 1.5e8), (1e18, 1e10), (1e18, 30)]
)
def test_a_distant_body_with_nearly_all_the_mass_costs_no_accuracy(
    run_on_device, tmp_path, precision, heavy, distance
):
    mass, position, _ = cluster(1500, seed=1)
    mass[1000], position[1000] = heavy, [0.6 * distance, 0, 0.8 * distance]
    acceleration, potential = errors_of(
        run_on_device, tmp_path, mass, position, 0.03, precision=precision, ranks=2
    )
    assert np.median(acceleration) < LIMIT[precision]
    assert potential.max() < 10 * LIMIT[precision]  # its own is half of the energy


@pytest.mark.parametrize(("precision", "distance"), [("single", 1e-9), ("double", 1e-13)])
def test_a_pair_too_close_for_the_scale_makes_all_ranks_rescale(
    run_on_device, tmp_path, precision, distance
):
    mass, position, _ = cluster(3000, seed=2)
    # A sample that is symmetric about 0 puts the origin there, where floats resolve the pair.
    sample = (2 * np.arange(31) + 1) * 3000 // 62
    position[sample[:15]] = -position[sample[16:]]
    position[sample[15]] = 0
    position[5] = [distance, 0, 0]
    errors, _ = errors_of(
        run_on_device, tmp_path, mass, position, 0.0, precision=precision, ranks=3
    )
    assert np.median(errors) < LIMIT[precision]
    assert errors[[5, sample[15]]].max() < 10 * LIMIT[precision]


@both_precisions
@pytest.mark.parametrize("size", range(3))
def test_every_tile_size_is_right_with_mixed_and_uniform_masses(
    run_on_device, device, tmp_path, size, precision
):
    count = {"cpu": [4500, 9000, 17000], "gpu": [4500, 15000, 140000]}[device][size]
    mass, position, _ = cluster(count, seed=3)
    mass[: count // 3], mass[count // 3 : 2 * count // 3] = 1 / count, 0.3 / count
    targets = np.linspace(0, count - 1, 101).astype(int)
    for errors in errors_of(
        run_on_device, tmp_path, mass, position, 0.02, targets=targets, precision=precision, ranks=2
    ):
        assert np.median(errors) < LIMIT[precision]
        assert errors.max() < 30 * LIMIT[precision]


@both_precisions
@pytest.mark.parametrize("simd", ["plain", "avx2", "avx512"])
def test_every_instruction_set_is_right(run, tmp_path, simd, precision):
    env = {"SLABWISE_SIMD": simd}
    used = run(model="cube", n=2, steps=0, env=env).stderr.lower().replace("-", "")
    if f", {simd})" not in used:
        pytest.skip(f"this processor has no {simd}")
    mass, position, _ = cluster(1100, seed=4)
    for errors in errors_of(run, tmp_path, mass, position, 0.0, precision=precision, env=env):
        assert np.median(errors) < LIMIT[precision]


@pytest.mark.parametrize("seed", range(6))
def test_any_small_problem_on_any_ranks_is_right(run_on_device, tmp_path, seed):
    random = np.random.default_rng(seed)
    count, ranks = int(random.integers(2, 200)), int(random.integers(1, 7))
    mass, position, _ = cluster(count, seed)
    mass *= 10 ** random.uniform(-20, 20)
    position *= 10 ** random.uniform(-20, 20)
    for errors in errors_of(run_on_device, tmp_path, mass, position, 0.0, ranks=ranks):
        assert errors.max() < 1e-12


def test_bodies_at_one_point_are_fine_with_softening(run_on_device, tmp_path):
    path = write_table(tmp_path / "pile.txt", np.ones(40), np.full((40, 3), 7.0))
    result = run_on_device(input=path, softening=0.5, steps=2, dt=0.1)
    assert result.summary["final"]["potential"] == pytest.approx(-40 * 39 / 2 / 0.5, rel=1e-6)
    assert (result.snapshot(-1)["Coordinates"] == 7).all()


@pytest.mark.heavy
@pytest.mark.parametrize(("precision", "most"), [("single", 325), ("double", 450)])
def test_device_memory_for_each_body_on_three_ranks(run_on_device, precision, most):
    result = run_on_device(model="cube", n=3 * 8192, t_end=1e-4, precision=precision, ranks=3)
    for rank in result.summary["per_rank"]:
        assert 100 < rank["peak_memory"] / 8192 <= most

"""The tree's forces, against NumPy's direct sum."""

import numpy as np
import pytest

import shapes
from harness import refusal, succeed, write_table, write_typed_snapshot
from reference import cluster, forces, relative_errors

EVALUATE = {"gravity": "tree", "steps": 0, "save_forces": True, "checkpoint_every": "never"}


def assert_within(result, mass, position, softening, accuracy=1e-3, constant=1.0):
    """The median error, five times that for the 99th percentile, and the potentials."""
    targets = np.unique([*range(min(6, len(mass))), *range(0, len(mass), 1 + len(mass) // 400)])
    acceleration, potential = forces(mass, position, softening, constant, targets)
    found = result.snapshot(0)
    errors = relative_errors(found["Acceleration"][targets], acceleration)
    print(f"median {np.median(errors):.1e}, 99th percentile {np.quantile(errors, 0.99):.1e}")
    assert np.median(errors) < accuracy
    assert np.quantile(errors, 0.99) < 5 * accuracy
    potential_errors = np.abs(found["Potential"][targets] / potential - 1)
    assert np.median(potential_errors) < accuracy / 2
    assert potential_errors.max() < 5 * accuracy
    assert "should stay under" not in result.stderr
    return errors


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("shape", "softening", "ranks"),
    [
        (shapes.plummer, 0, 1),
        (shapes.plummer, 0.3, 2),
        (shapes.cube, 0, 1),
        (shapes.lattice, 1e-3, 3),
        (shapes.disc, 0, 1),
        (shapes.clumps, 0, 3),
        (shapes.black_hole, 1e-3, 1),
        (shapes.tracers, 0, 2),
        (shapes.crowd, 0.01, 3),
        (shapes.far_pair, 1e-3, 2),
        (shapes.line, 0.01, 3),
        (shapes.random_line, 0.01, 1),
        (shapes.random_line, 0.003, 2),
    ],
)
def test_errors_stay_under_the_default(run_on_device, tmp_path, shape, softening, ranks):
    mass, position = shape(24**3)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    result = run_on_device(**EVALUATE, input=table, softening=softening, ranks=ranks)
    assert_within(result, mass, position, softening)
    assert (result.summary["repeated_walks"] > 0) == ("line" in shape.__name__)


def test_so_they_do_on_an_even_line_without_softening(run_on_device, tmp_path):
    mass, position = shapes.line(2000)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    assert_within(run_on_device(**EVALUATE, input=table, softening=0, ranks=2), mass, position, 0)


@pytest.mark.parametrize("start", [0, -0.5, 1e-200])
def test_a_single_body_without_softening_coasts_through_the_origin(run_on_device, tmp_path, start):
    table = write_table(tmp_path / "body.txt", [1], [[start, 0, 0]], [[1, 0, 0]])
    result = run_on_device(input=table, gravity="tree", dt=0.25, steps=4)
    assert result.snapshot(-1)["Coordinates"].tolist() == [[start + 1, 0, 0]]


@pytest.mark.parametrize("count", [3, 12, 40, 10_000])
def test_a_body_a_billion_radii_away_spoils_no_force(run_on_device, tmp_path, count):
    mass, position = (values[-count:] for values in shapes.outlier(max(count, 6)))
    table = write_table(tmp_path / "bodies.txt", mass, position)
    result = run_on_device(**EVALUATE, input=table, softening=0, ranks=2)
    assert assert_within(result, mass, position, 0)[:6].max() < 2e-3


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [shapes.clumps, shapes.cube])
def test_errors_follow_the_accuracy(run_on_device, tmp_path, shape):
    mass, position = shape(20_000)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    tails = []
    for accuracy in (1e-2, 1e-5):
        result = run_on_device(**EVALUATE, input=table, accuracy=accuracy)
        tails.append(np.quantile(assert_within(result, mass, position, 0, accuracy), 0.99))
    assert tails[1] < tails[0] / 30


@pytest.mark.parametrize("seed", range(4))
def test_any_units_origin_and_count_will_do(run_on_device, tmp_path, seed):
    random = np.random.default_rng(seed)
    mass, position, _ = cluster(int(10 ** random.uniform(1, 3.5)), seed)
    length, constant = 10.0 ** random.uniform(-30, 30, 2)
    mass, position = mass * 10.0 ** random.uniform(-40, 40), (position + 1e6 * seed) * length
    table = write_table(tmp_path / "bodies.txt", mass, position)
    softening = 0.01 * length
    result = run_on_device(**EVALUATE, input=table, softening=softening, G=constant, ranks=seed + 1)
    assert_within(result, mass, position, softening, constant=constant)


def test_each_type_has_its_own_softening(run_on_device, tmp_path):
    counts, lengths = [0, 5000, 2990, 3, 0, 7], [0, 0.3, 0.01, 0.3, 0, 0.002]
    mass, position = shapes.plummer(sum(counts))
    path = write_typed_snapshot(tmp_path / "bodies.hdf5", counts, mass, position)
    one, five = (
        run_on_device(**EVALUATE, input=path, softening="1:0.3,2:0.01,3:0.3,5:0.002", ranks=ranks)
        for ranks in (1, 5)
    )
    assert_within(one, mass, position, np.repeat(lengths, counts))
    assert five.output() == one.output()


@pytest.mark.parametrize("simd", ["plain", "avx2"])
def test_narrower_vectors_are_as_right(run, tmp_path, simd):
    mass, position = shapes.plummer(5000)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    assert_within(run(**EVALUATE, input=table, env={"SLABWISE_SIMD": simd}), mass, position, 0)


@pytest.mark.parametrize("count", [1, 10_000])
def test_bodies_at_one_point_coast(run_on_device, tmp_path, count):
    mass, velocity = np.full(count, 1 / count), np.tile([1.0, 0, -2], (count, 1))
    table = write_table(tmp_path / "bodies.txt", mass, 0 * velocity, velocity)
    result = run_on_device(input=table, gravity="tree", softening=0.5, dt=0.5, steps=1, ranks=3)
    np.testing.assert_array_equal(result.snapshot(-1)["Coordinates"], velocity / 2)
    own_share = 1 / count  # which must be left out
    assert result.summary["final"]["potential"] == pytest.approx(own_share - 1, abs=3e-5)


def test_unsoftened_bodies_at_one_point_are_named(device, tmp_path):
    mass, position = shapes.plummer(500)
    position[300] = position[20]
    table = write_table(tmp_path / "bodies.txt", mass, position)
    words = ["nbody", "--input", table, "--gravity=tree", "--steps=0", "--device", device]
    assert "bodies 21 and 301" in refusal(*words, ranks=2, cwd=tmp_path)


def test_a_state_that_overflows_is_named(device, tmp_path):
    mass, position, velocity = cluster(100, 1)
    velocity[11, 1] = 1e150
    table = write_table(tmp_path / "bodies.txt", mass, position, velocity)
    words = ["nbody", "--input", table, "--gravity=tree", "--dt=1e200", "--steps=1"]
    assert "no longer finite" in refusal(*words, "--device", device, code=1, ranks=2, cwd=tmp_path)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--accuracy=1e-6", "tree takes from 1e-05 to 0.03"),
        ("--box=1", "--gravity tree has open boundaries"),
        ("--integrator=hermite", "hermite"),
    ],
)
def test_what_it_cannot_do_is_refused(tmp_path, option, cause):
    words = ["nbody", "--model=cube", "--gravity=tree", "--steps=1", option]
    assert cause in refusal(*words, cwd=tmp_path)


def test_auto_takes_the_tree_above_a_fixed_count(tmp_path):
    def method(*words):
        plan = succeed("nbody", "--model=cube", "--steps=1", "--dry-run", *words).stdout
        return "tree" if "segments of a curve" in plan else "direct"

    assert [method(f"--n={n}") for n in (65536, 65537)] == ["direct", "tree"]
    assert method("--n=1M", "--precision=double") == "direct"
    assert method("--n=1M", "--integrator=hermite") == "direct"


@pytest.mark.gpu
def test_gadgets_galaxies_keep_their_energy(run, real_files):
    problem = {"input": real_files / "galaxy_littleendian.dat", "softening": "1:1.0,2:0.4"}
    result = run(**problem, gravity="tree", t_end=3, device="gpu", ranks=1)
    print(
        result.summary["steps"], result.summary["max_energy_error"], result.summary["force_error"]
    )
    assert result.summary["max_energy_error"] < 2e-3
    assert "should stay under" not in result.stderr


def test_and_start_with_the_published_energies(run_on_device, real_files):
    path = real_files / "galaxy_littleendian.dat"
    initial = run_on_device(**EVALUATE, input=path, softening=0.4, ranks=3).summary["initial"]
    assert initial["kinetic"] == pytest.approx(420817.0328995911, rel=1e-12)
    assert initial["potential"] / 43007.1 == pytest.approx(-17.139107724543496, rel=1e-4)

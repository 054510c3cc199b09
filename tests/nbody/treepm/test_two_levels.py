"""Meshes of over 160 points: fine tiles under a coarse mesh, on any cut."""

import json

import numpy as np
import pytest

from boxes import clustered_bodies, ewald, random_bodies
from harness import succeed, write_table
from reference import relative_errors

pytestmark = pytest.mark.heavy

LCDM = {"model": "lcdm", "n": "42^3", "box": "42Mpc", "mesh": 168, "checkpoint_every": "never"}


def shaken_lattice(_):
    """As the heavy bodies around a zoom: over two cells apart, and their pulls nearly cancel."""
    lattice = np.indices((16, 16, 16)).reshape(3, -1).T
    position = (lattice + np.random.default_rng(1).normal(0.5, 0.05, lattice.shape)) / 16
    return np.full(len(position), 1 / len(position)), position


@pytest.mark.parametrize(
    ("bodies", "mesh", "accuracy", "softening", "ranks"),
    [
        (random_bodies, 161, 3e-3, 0, 1),
        (clustered_bodies, 190, 3e-3, 0.02, 3),
        (shaken_lattice, 180, 3e-3, 1e-3, 1),
        (clustered_bodies, 171, 0.03, 1e-3, 2),
        (random_bodies, 200, 3e-4, 1e-3, 2),
        (clustered_bodies, 360, 1e-4, 1e-3, 1),
    ],
)
def test_forces_and_potentials_are_ewalds(
    run_on_device, device, tmp_path, bodies, mesh, accuracy, softening, ranks
):
    """Few bodies have few close neighbours, so the meshes' errors weigh the most."""
    if mesh > 300 and device == "cpu":
        pytest.skip("takes long without a GPU")
    mass, position = bodies(3000)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    options = {"mesh": mesh, "accuracy": accuracy, "softening": softening, "ranks": ranks}
    found = run_on_device(input=table, box=1, steps=0, save_forces=True, **options).snapshot(0)
    exact, potential = ewald(mass, position, range(0, 3000, 30), softening)
    median, tail = np.percentile(relative_errors(found["Acceleration"][:3000:30], exact), [50, 99])
    print(f"median {median:.2g}, 99th percentile {tail:.2g}")
    assert median < accuracy
    assert tail < 5 * accuracy

    # All bodies of a lattice have nearly the same potential.
    spread = np.abs(potential).mean() if bodies is shaken_lattice else potential.std()
    error = np.median(np.abs(found["Potential"][:3000:30] - potential))
    assert error < accuracy / 2 * spread


def test_a_barely_displaced_lattice_keeps_its_accuracy_at_the_tiles_faces(run_on_device):
    snapshot = run_on_device(**LCDM, steps=0, save_forces=True, ranks=2).snapshot(0)
    box = snapshot["BoxSize"]
    position = snapshot["Coordinates"] / box
    at_face = np.abs(position - 0.5).min(axis=1) < 0.01
    targets = np.concatenate([np.flatnonzero(kind)[::97][:20] for kind in (at_face, ~at_face)])
    exact, _ = ewald(snapshot["Masses"], position, targets, 25 / box)
    errors = relative_errors(snapshot["Acceleration"][targets] * box**2 / 43007.1, exact)
    assert np.median(errors.reshape(2, -1), axis=1).max() < 6e-3  # one level has 4e-3 on this mesh


@pytest.mark.parametrize("mesh", [64, 180])
def test_no_body_pulls_on_itself_and_pairs_pull_equally(run_on_device, tmp_path, mesh):
    """Each of three bodies is within the margin of the next, and one is at a tile's face."""
    position = np.array([[0.4987, 0.21, 0.77], [0.53, 0.25, 0.74], [0.58, 0.2, 0.69]])
    for count in (1, 3):
        mass = np.array([1.0, 2, 3])[:count]
        table = write_table(tmp_path / "bodies.txt", mass, position[:count])
        options = {"mesh": mesh, "softening": 1e-3, "steps": 0, "save_forces": True}
        found = run_on_device(input=table, box=1, **options).snapshot(0)["Acceleration"]
        pull_at_a_cell = mass.sum() * (mesh / 4.6) ** 2
        print(np.linalg.norm(mass @ found) / mass.max() / pull_at_a_cell)
        assert np.linalg.norm(mass @ found) < 5e-6 * mass.max() * pull_at_a_cell


@pytest.mark.parametrize("side", [162, 164, 163], ids=["folded", "folded evenly", "odd"])
def test_the_spectrum_is_that_of_the_whole_fine_mesh(run_on_device, tmp_path, side):
    mass, position = clustered_bodies(3000)
    table = write_table(tmp_path / "bodies.txt", mass, position)
    found = run_on_device(input=table, box=1, mesh=side, steps=0, ranks=3).power(0)

    scaled = side * position - 12**-0.5
    nearest = np.round(scaled).astype(int)
    off = scaled - nearest
    weights = [(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2]
    mesh = np.zeros(3 * [side])
    for shift in np.ndindex(3, 3, 3):
        shares = np.prod([weights[k][:, axis] for axis, k in enumerate(shift)], axis=0)
        np.add.at(mesh, tuple(((nearest + shift - 1) % side).T), shares * mass / mass.sum())
    n = np.meshgrid(*3 * [np.fft.fftfreq(side, 1 / side)], sparse=True)
    x, y, z = (1 - (s := np.sin(np.pi * k / side) ** 2) + 2 / 15 * s**2 for k in n)
    power = np.abs(np.fft.fftn(mesh)) ** 2 / (x * y * z)
    shell = np.round(np.sqrt(sum(k**2 for k in n))).astype(int).ravel()
    modes, sums = (np.bincount(shell, w)[1 : side // 2 + 1] for w in (None, power.ravel()))
    assert list(found["modes"]) == list(modes)
    np.testing.assert_allclose(found["power"], sums / modes, rtol=1e-4)


@pytest.fixture(scope="module")
def haloes(tmp_path_factory):
    mass, position = clustered_bodies(4000)
    velocity = np.random.default_rng(1).normal(0, 2, position.shape)
    table = write_table(tmp_path_factory.mktemp("haloes") / "bodies.txt", mass, position, velocity)
    return {"input": table, "box": 1, "softening": 1e-3, "dt": 0.01, "save_forces": True}


def test_ranks_that_share_tiles_give_one_ranks_bits(run_on_device, haloes):
    one, many = (run_on_device(**haloes, mesh=164, steps=1, ranks=ranks) for ranks in (1, 16))
    assert many.output() == one.output()
    assert any(8 * cut % 1 for cut in many.summary["cuts"])


@pytest.mark.parametrize(("mesh", "ranks"), [(164, 5), (260, 1)], ids=["shared", "two streams"])
def test_no_access_is_unordered_or_out_of_bounds(run, haloes, mesh, ranks):
    run(**haloes, mesh=mesh, steps=0, snapshot_every="never", device="check", ranks=ranks)


@pytest.mark.own_process
@pytest.mark.parametrize(("ranks", "mesh"), [(27, 164), (64, 96)])
def test_many_ranks_send_what_was_counted_and_give_one_ranks_bits(tmp_path, ranks, mesh):
    words = ["nbody", "--model=lcdm", "--n=48^3", "--box=48Mpc", f"--mesh={mesh}", "--steps=4"]
    words += ["--snapshot-every=never", "--checkpoint-every=never", "--device=cpu", "--json"]
    step = json.loads(succeed(*words, "--dry-run", "--traffic", f"--ranks={ranks}").stdout)["step"]
    one, many = (
        json.loads(succeed(*words, "--dir", tmp_path / str(count), ranks=count).stdout)
        for count in (1, ranks)
    )
    assert many["checksum"] == one["checksum"]
    for key in ("bytes", "messages"):
        most = max(rank["steady"][key] / rank["steady"]["steps"] for rank in many["per_rank"])
        print(f"{key}: {most:.0f} sent, {step[key]:.0f} counted")
        assert most == pytest.approx(step[key], rel=0.2)


@pytest.mark.parametrize(("side", "ranks"), [(1280, 1000), (1280, 1024), (1024, 512)])
def test_a_thousand_ranks_send_little_and_are_balanced(side, ranks):
    words = ["nbody", "--model=lcdm", f"--n={side}^3", f"--box={side}Mpc", "--z-end=0"]
    words += ["--device=cpu", "--dry-run", "--traffic", "--json", f"--ranks={ranks}"]
    step = json.loads(succeed(*words).stdout)["step"]
    assert step["bytes"] < 25 * side**3 / ranks
    assert step["messages"] < 400
    assert step["work"] < 1.1 * step["mean_work"]

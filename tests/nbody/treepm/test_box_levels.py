"""Individual steps and softening by type, in a box."""

import h5py
import numpy as np
import pytest

from boxes import clustered_bodies, ewald
from harness import Run, need_transport, read_snapshot, refusal, succeed, write_typed_snapshot
from jobs import results
from reference import forces, relative_errors


def typed_box(path, counts, mass, position):
    write_typed_snapshot(path, counts, mass, position)
    with h5py.File(path, "r+") as file:
        file["Header"].attrs["BoxSize"] = 1
    return path


@pytest.fixture(scope="module", params=[32, 176], ids=["one level", "two levels"])
def problem(request, tmp_path_factory, device):
    folder = tmp_path_factory.mktemp("problem")
    count = 3000 if device == "cpu" else 600000
    path = typed_box(
        folder / "in.hdf5", [0, count // 3, count - count // 3], *clustered_bodies(count)
    )
    options = {"input": path, "softening": "1:0.001,2:0.002", "mesh": request.param}
    options |= {"time_steps": "individual", "dt": 0.002, "t_end": 0.003}
    run = Run(folder, **options, device=device)
    assert run.summary["force_evaluations"] > run.summary["body_steps"]
    return options, run


@pytest.mark.heavy
@pytest.mark.parametrize(("ranks", "transport"), [(2, "mpi"), (5, "peer"), (8, "auto")])
def test_ranks_change_no_bit(run_on_device, device, problem, ranks, transport):
    need_transport(device, transport)
    options, alone = problem
    found = run_on_device(**options, ranks=ranks, transport=transport)
    assert results(found.dir) == results(alone.dir)


@pytest.mark.heavy
def test_a_resume_on_other_ranks_changes_no_bit(run_on_device, device):
    options = {"model": "lcdm", "n": "8^3" if device == "cpu" else "96^3", "box": "8Mpc"}
    options |= {"z_start": 9, "snapshot_z": 5}
    unbroken = run_on_device(**options, z_end=4)
    assert unbroken.summary["force_evaluations"] > unbroken.summary["body_steps"]
    first = run_on_device(**options, z_end=5, ranks=2)
    succeed("nbody", "--resume", "--dir", first.dir, "--z-end", 4, "--device", device, ranks=3)
    assert results(first.dir) == results(unbroken.dir)


def test_the_streams_of_all_levels_are_in_order(run, tmp_path):
    path = typed_box(tmp_path / "in.hdf5", [0, 1500], *clustered_bodies(1500))
    options = {"input": path, "softening": 0.002, "t_end": 0.003}
    checked = run(**options, device="check", ranks=3).summary
    assert checked["force_evaluations"] > checked["body_steps"]
    assert checked["checksum"] == run(**options).summary["checksum"]


@pytest.mark.heavy
def test_long_steps_keep_linear_growth(run_on_device):
    """A plain leapfrog with these 79 steps would lose 0.11% of the power."""
    options = {"model": "lcdm", "n": "16^3", "box": "1000Mpc", "sigma8": 0.01, "z_end": 0}
    found, fine = run_on_device(**options), run_on_device(**options, dt=0.01)
    assert found.summary["body_steps"] == 79 * 16**3
    np.testing.assert_allclose(found.power(1)["power"][:3], fine.power(1)["power"][:3], rtol=7e-4)


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_pair_has_its_own_softening(run_on_device, tmp_path, ranks):
    """The types are mixed within crowded cells, and one of them has no mass."""
    mass, position = clustered_bodies(6000)
    counts, lengths = [0, 2500, 2500, 1000], [0, 0.004, 0.0005, 0.002]
    order = np.random.default_rng(0).permutation(6000)
    mass, position = mass[order] * (np.arange(6000) < 5000), position[order]
    path = typed_box(tmp_path / "in.hdf5", counts, mass, position)
    options = {"softening": "1:0.004,2:0.0005,3:0.002", "steps": 0, "save_forces": True}
    found = run_on_device(input=path, **options, ranks=ranks).snapshot(0)

    targets = np.arange(0, 6000, 30)
    exact, potential = ewald(mass, position, targets, 0.0005)
    for k, target in enumerate(targets):
        near = (position - position[target] + 0.5) % 1
        own, least = (
            forces(mass, near, length, targets=[target])
            for length in (np.repeat(lengths, counts), 0.0005)
        )
        exact[k] += own[0][0] - least[0][0]
        potential[k] += own[1][0] - least[1][0]
    median, tail = np.percentile(relative_errors(found["Acceleration"][targets], exact), [50, 99])
    assert median < 3e-3
    assert tail < 3e-2
    assert np.median(np.abs(found["Potential"][targets] - potential)) < 1.5e-3 * potential.std()


@pytest.mark.parametrize(
    ("lengths", "message"), [("1:0.001,2:0.2", "a smaller --mesh"), ("1:0,2:0.01", "at least")]
)
def test_lengths_that_the_cells_cannot_give_are_refused(tmp_path, lengths, message):
    path = typed_box(tmp_path / "in.hdf5", [0, 50, 50], *clustered_bodies(100))
    words = ["--input", path, "--softening", lengths, "--steps", 0, "--dir", tmp_path / "run"]
    assert message in refusal("nbody", *words, ranks=2)


@pytest.mark.heavy
def test_a_tracer_does_not_shorten_the_steps_of_the_others(run, tmp_path):
    mass, position = clustered_bodies(2000)
    counts = []
    for last in (mass[-1], 0):
        path = typed_box(tmp_path / "in.hdf5", [0, 2000], np.r_[mass[:-1], last], position)
        counts.append(run(input=path, softening=0.0005, t_end=0.002).summary["body_steps"])
    assert counts[1] == pytest.approx(counts[0], rel=0.05)


def densest_point(position, box):
    cells = np.histogramdd(position, 16, [(0, box)] * 3)[0]
    centre = (np.array(np.unravel_index(cells.argmax(), cells.shape)) + 0.5) * box / 16
    return shrink_onto(position, centre, box)


def from_centre(position, centre, box):
    return (position - centre + box / 2) % box - box / 2


def shrink_onto(position, centre, box):
    for radius in box / 8 * 0.8 ** np.arange(12):
        apart = from_centre(position, centre, box)
        centre = centre + apart[np.linalg.norm(apart, axis=1) < radius].mean(axis=0)
    return centre


def write_zoom(start, path, side, members):
    """Keeps the blocks of 4^3 bodies that hold any member, and merges the others by 8 or 64."""
    blocks = np.zeros((side // 4,) * 3, bool)
    blocks[tuple(axis // 4 for axis in np.unravel_index(members, (side,) * 3))] = True
    around = blocks.copy()
    for axis in range(3):
        around |= np.roll(around, 1, axis) | np.roll(around, -1, axis)
    bodies = read_snapshot(start)
    lattice = np.indices((side,) * 3).reshape(3, -1).T * bodies["BoxSize"] / side
    position = lattice + from_centre(bodies["Coordinates"], lattice, bodies["BoxSize"])
    path.write_bytes(start.read_bytes())
    with h5py.File(path, "r+") as file:
        del file["PartType1"]
        counts = [0] * 6
        for kind, (width, kept) in enumerate([(1, blocks), (2, around & ~blocks), (4, ~around)], 1):
            kept = np.kron(kept, np.ones((4 // width,) * 3, bool)).ravel()
            shape = (side // width, width) * 3
            for name, values in [("Coordinates", position), ("Velocities", bodies["Velocities"])]:
                means = values.reshape(*shape, 3).mean(axis=(1, 3, 5)).reshape(-1, 3)
                file[f"PartType{kind}/{name}"] = means[kept]
            counts[kind] = kept.sum()
            file[f"PartType{kind}/Masses"] = np.full(kept.sum(), width**3 * bodies["Masses"][0])
            file[f"PartType{kind}/ParticleIDs"] = kind * side**3 + np.flatnonzero(kept)
        for name in ("NumPart_ThisFile", "NumPart_Total"):
            file["Header"].attrs[name] = counts
    return counts


@pytest.mark.heavy
def test_a_zoom_makes_the_halo_of_the_whole_box(run_on_device, device, tmp_path):
    side, box = (32, 32000) if device == "cpu" else (128, 64000)
    whole = run_on_device(model="lcdm", n=side**3, box=f"{box}kpc", z_end=0)
    end = whole.snapshot(1)
    centre = densest_point(end["Coordinates"], box)
    radii = np.linalg.norm(from_centre(end["Coordinates"], centre, box), axis=1)
    density = np.arange(1, side**3 + 1) / (4 / 3 * np.pi * np.sort(radii) ** 3) * (box / side) ** 3
    virial = np.sort(radii)[density > 200].max()
    counts = write_zoom(
        whole.paths[0], tmp_path / "zoom.hdf5", side, np.flatnonzero(radii < 2 * virial)
    )
    assert min(counts[1:4]) > 0
    assert sum(counts) < side**3 / 2

    fine = box / side / 40
    lengths = f"1:{fine},2:{2 * fine},3:{4 * fine}"
    zoom = run_on_device(input=tmp_path / "zoom.hdf5", softening=lengths, z_end=0, ranks=2)
    found = zoom.snapshot(1)
    its_centre = shrink_onto(found["Coordinates"][: counts[1]], centre, box)
    its_radii = np.linalg.norm(from_centre(found["Coordinates"], its_centre, box), axis=1)
    ratios = [
        found["Masses"][its_radii < radius].sum() / end["Masses"][radii < radius].sum()
        for radius in virial * np.array([0.25, 0.5, 1])
    ]
    moved = np.linalg.norm(from_centre(its_centre, centre, box)) / virial
    print(f"{counts}, {np.sum(radii < virial)} in the halo: masses {ratios}, centre {moved:.3f}")
    np.testing.assert_allclose(ratios, 1, atol=0.06)
    assert moved < 0.15
    assert zoom.summary["force_evaluations"] < 0.8 * whole.summary["force_evaluations"]

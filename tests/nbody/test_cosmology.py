"""Comoving runs and their initial conditions, against closed forms, NumPy and CAMB."""

import itertools

import numpy as np
import pytest

from boxes import growth
from harness import ROOT, Run, write_table

LINEAR = ROOT / "tests" / "data" / "camb-linear.txt"
HALOFIT = ROOT / "tests" / "data" / "camb-halofit.txt"
CRITICAL = 3 * 100**2 / (8 * np.pi * 43.0071)  # in gadget-mpc units


def tabulated(path, k):
    return np.exp(np.interp(np.log(k), *np.log(np.loadtxt(path).T)))


def lattice(side, box):
    return np.array(list(itertools.product(range(side), repeat=3))) * box / side


def nearest(apart, box):
    return apart - box * np.round(apart / box)


def waves(side):
    n = np.fft.fftfreq(side, 1 / side)
    return np.array(np.meshgrid(n, n, n, indexing="ij"))


def displacements(snapshot):
    side, box = round(len(snapshot["Masses"]) ** (1 / 3)), snapshot["BoxSize"]
    return nearest(snapshot["Coordinates"] - lattice(side, box), box).T.reshape(3, side, side, side)


def test_the_judges_growth_factor_is_the_published_one():
    assert growth(1, 0.3, 0.7) == pytest.approx(0.77898102, rel=1e-7)


@pytest.mark.heavy
def test_the_zeldovich_pancake(run_on_device, tmp_path):
    """Its caustic forms at z = 1. The softening makes the lattice's sheets smooth."""
    box, side = 64, 32
    start = lattice(side, box) + 0.3
    shape = np.zeros_like(start)
    shape[:, 0] = -2 * np.sin(2 * np.pi * start[:, 0] / box) * box / (2 * np.pi)
    mass = np.full(side**3, CRITICAL * (box / side) ** 3)
    table = write_table(tmp_path / "pancake.txt", mass, start + shape / 50, 100 * shape)
    universe = {"omega_m": 1, "omega_lambda": 0, "hubble": 1, "z_start": 49, "units": "gadget-mpc"}
    result = run_on_device(
        input=table, box=box, softening=0.05, dt=0.02, z_end=3, ranks=3, **universe
    )
    last = result.snapshot(-1)
    moved = nearest(last["Coordinates"] - start, box)
    errors = (
        np.abs(moved - shape / 4).max() / 5.09296,
        np.abs(last["Velocities"] - 100 * shape).max() / (400 * 5.09296),
    )
    print(f"largest displacement {np.abs(moved).max():.5f}; largest errors {errors}")
    assert np.abs(moved).max() == pytest.approx(5.09296, rel=0.01)
    assert max(errors) < 0.01


@pytest.mark.heavy
@pytest.mark.parametrize(("omega_m", "omega_lambda"), [(0.3, 0.7), (0.3, 0), (1.2, 0.3)])
def test_the_longest_modes_grow_as_in_linear_theory(run_on_device, device, omega_m, omega_lambda):
    universe = {"omega_m": omega_m, "omega_lambda": omega_lambda, "sigma8": 0.008}
    size, tolerance = {"n": "128^3"}, 3e-3
    if device == "cpu":  # a coarser lattice and a longer step both grow a little too slowly
        size, tolerance = {"n": "32^3", "dt": 0.05}, 1e-2
    result = run_on_device(model="lcdm", box="256Mpc", z_end=0, ranks=2, **size, **universe)
    grown = np.sqrt(result.power(-1)["power"][0] / result.power(0)["power"][0])
    expected = growth(1, omega_m, omega_lambda) / growth(0.02, omega_m, omega_lambda)
    print(f"the growth is off by {grown / expected - 1:.2%}")
    assert grown == pytest.approx(expected, rel=tolerance)
    assert result.summary["max_energy_error"] < 1e-3


@pytest.mark.parametrize("side", [24, 25])
def test_the_second_order_follows_from_the_first(run_on_device, side):
    """Half the amplitude has half of the first order, and a quarter of the second."""
    problem = {"model": "lcdm", "n": f"{side}^3", "box": "100Mpc", "z_start": 3, "steps": 0}
    whole, half = (run_on_device(**problem, sigma8=s, ranks=3).snapshot(0) for s in (0.8, 0.4))
    second = 2 * (displacements(whole) - 2 * displacements(half))
    first = displacements(whole) - second

    n = waves(side) * (np.abs(waves(side)) < side / 2).all(axis=0)
    k = 2 * np.pi / 1e5 * n
    modes = np.fft.fftn(first, axes=(1, 2, 3))
    tide = np.fft.ifftn(1j * k[:, None] * modes, axes=(2, 3, 4)).real
    np.testing.assert_allclose(tide, tide.swapaxes(0, 1), atol=1e-4)  # it has no curl
    minors = (np.trace(tide) ** 2 - (tide**2).sum(axis=(0, 1))) / 2
    gradient = 1j * k * np.fft.fftn(minors) / np.maximum((k**2).sum(axis=0), 1e-30)
    omega = 0.3 * 4**3 / (0.3 * 4**3 + 0.7)  # the factors are those of Bouchet et al. (1995)
    expected = 3 / 7 * omega ** (-1 / 143) * np.fft.ifftn(gradient, axes=(1, 2, 3)).real
    np.testing.assert_allclose(second, expected, atol=2e-3 * expected.std())

    rate = 0.1 * np.sqrt(0.3 * 4**3 + 0.7) / 2
    velocity = rate * (omega ** (6 / 11) * first + 2 * omega ** (6 / 11) * second)
    np.testing.assert_allclose(
        whole["Velocities"], velocity.reshape(3, -1).T, atol=2e-3 * velocity.std()
    )


def test_the_initial_spectrum_is_the_tables_and_the_built_in_one_is_near_it(run_on_device):
    problem = {"model": "lcdm", "n": "48^3", "box": "400Mpc", "steps": 0, "ranks": 2}
    table, built_in = run_on_device(**problem, initial_spectrum=LINEAR), run_on_device(**problem)
    assert "sigma8 = 0.8 today" in table.stderr or "sigma8 = 0.799" in table.stderr
    found = table.power(0)[:20]
    expected = tabulated(LINEAR, found["k"]) * (growth(0.02, 0.3, 0.7) / growth(1, 0.3, 0.7)) ** 2
    scatter = (found["power"] / expected - 1) * np.sqrt(found["modes"] / 2)
    assert 0.5 < np.sqrt(np.mean(scatter**2)) < 1.5
    assert np.average(found["power"] / expected, weights=found["modes"]) == pytest.approx(
        1, abs=0.02
    )
    np.testing.assert_allclose(built_in.power(0)["power"][:20], found["power"], rtol=0.04)


def test_a_seed_gives_the_same_long_waves_at_any_resolution(run):
    problem = {"model": "lcdm", "box": "500Mpc", "steps": 0, "sigma8": 0.01}
    coarse, fine, other = (
        np.fft.fftn(displacements(run(**problem, n=f"{n}^3", seed=seed).snapshot(0))[0]) / n**3
        for n, seed in ((8, 5), (15, 5), (8, 6))
    )
    np.testing.assert_allclose(coarse[1:3, :3, :3], fine[1:3, :3, :3], rtol=2e-3)
    assert not np.allclose(coarse[1:3, :3, :3], other[1:3, :3, :3], rtol=0.1)


def test_the_power_spectrum_is_that_of_a_direct_transform(run_on_device, tmp_path):
    random = np.random.default_rng(3)
    mass, position = random.uniform(1, 2, 300), 50 * random.random((300, 3)) ** 2
    table = write_table(tmp_path / "bodies.txt", mass, position)
    found = run_on_device(input=table, box=50, mesh=48, steps=0, ranks=3).power(0)
    n = waves(16).reshape(3, -1).T
    power = 50**3 * np.abs(np.exp(2j * np.pi / 50 * n @ position.T) @ mass / mass.sum()) ** 2
    length = np.linalg.norm(n, axis=1)
    assert len(found) == 24
    for shell, row in enumerate(found[:7], 1):
        inside = np.round(length) == shell
        assert row["modes"] == inside.sum()
        assert row["k"] == pytest.approx(2 * np.pi / 50 * length[inside].mean())
        assert row["power"] == pytest.approx(power[inside].mean(), rel=2e-3)


@pytest.mark.heavy
def test_a_box_without_expansion_keeps_its_energy_and_momentum(run_on_device):
    result = run_on_device(model="cube", n=3000, box=1, softening=0.02, dt=0.004, t_end=1, ranks=2)
    rows = result.diagnostics()
    assert rows["kinetic"][-1] > 3 * abs(rows["energy"][0])
    assert np.abs(rows["energy"] - rows["energy"][0]).max() < 3e-3 * rows["kinetic"][-1]
    assert abs(rows["momentum_x"][-1]) < 1e-4 * np.sqrt(rows["kinetic"][-1])
    assert result.summary["max_energy_error"] < 5e-3
    warnings = [line for line in result.stderr.splitlines() if "warning" in line]
    assert [line for line in warnings if "ranks share one GPU" not in line] == []


@pytest.mark.heavy
def test_its_default_step_foresees_the_collapse_of_a_smooth_box(run_on_device, tmp_path):
    position = lattice(12, 1) + np.random.default_rng(1).normal(0, 1e-3, (12**3, 3))
    table = write_table(tmp_path / "bodies.txt", np.full(12**3, 12**-3), position)
    result = run_on_device(input=table, box=1, softening=0.02, t_end=2)
    assert result.summary["final"]["potential"] < -abs(result.summary["initial"]["potential"])
    assert result.summary["max_energy_error"] < 5e-3


@pytest.mark.heavy
def test_the_ready_run_keeps_its_energy_budget_with_the_default_step(run_on_device):
    result = run_on_device(ROOT / "inputs" / "lcdm.ini", n="16^3", box="16Mpc", threads=1)
    assert [result.snapshot(i)["Redshift"] for i in range(5)] == [49, 5, 2, 1, 0]
    assert result.times() == [1 / 50, 1 / 6, 1 / 3, 1 / 2, 1]
    assert "warning" not in result.stderr
    assert 1e-5 < result.summary["max_energy_error"] < 1e-2


@pytest.mark.heavy
def test_gadgets_own_box_runs_to_today(run_on_device, real_files):
    universe = {"omega_m": 0.3, "omega_lambda": 0.7, "hubble": 0.7, "box": "50Mpc"}
    source = real_files / "lcdm_gas_littleendian.dat"
    result = run_on_device(input=source, softening=600, z_end=0, snapshot_z=5, ranks=2, **universe)
    assert (result.snapshot(0)["Redshift"], result.snapshot(-1)["Redshift"]) == (10, 0)
    assert result.summary["max_energy_error"] < 1e-2
    grown = np.sqrt(result.power(1)["power"][0] / result.power(0)["power"][0])
    assert grown == pytest.approx(growth(1 / 6, 0.3, 0.7) / growth(1 / 11, 0.3, 0.7), rel=0.02)


def test_a_gadget_snapshot_goes_on_from_its_own_header(run_on_device, real_files):
    result = run_on_device(input=real_files / "test_g2_snap", softening=5, z_end=2, ranks=3)
    first, last = result.snapshot(0), result.snapshot(-1)
    assert first["Time"] == pytest.approx(0.27777778)
    assert [last[key] for key in ("BoxSize", "Omega0", "HubbleParam")] == [3000, 0.2669, 0.71]
    assert (last["Redshift"], list(last["NumPart_Total"])) == (2, [4039, 4096, 0, 0, 57, 0])
    assert result.summary["max_energy_error"] < 1e-2


@pytest.mark.gpu
def test_todays_spectrum_is_near_halofit(tmp_path):
    """The first spectrum over its expectation is the box's own scatter."""
    problem = {"model": "lcdm", "n": "256^3", "box": "256Mpc", "initial_spectrum": LINEAR}
    output = {"checkpoint_every": "never", "snapshot_precision": "single"}
    result = Run(tmp_path, **problem, **output, z_end=0, device="gpu")
    first, last = result.power(0), result.power(-1)
    linear = tabulated(LINEAR, first["k"]) * (growth(0.02, 0.3, 0.7) / growth(1, 0.3, 0.7)) ** 2
    ratio = last["power"] / (first["power"] / linear) / tabulated(HALOFIT, last["k"])
    ratio = ratio[(last["k"] > 0.1) & (last["k"] < 1)]
    print(f"from {ratio.min():.3f} to {ratio.max():.3f} of halofit")
    assert np.abs(ratio - 1).max() < 0.1

"""A fixed step that stops resolving an orbit."""

import re

import numpy as np
import pytest

from harness import ROOT, write_table
from judges import CASES, jacobi_system


@pytest.mark.parametrize(("gravity", "ranks"), [("direct", 1), ("direct", 3), ("tree", 2)])
@pytest.mark.heavy
def test_the_comet_is_named_though_the_energy_is_kept(run_on_device, gravity, ranks):
    options = {"input": CASES / "comet.txt", "units": "solar", "gravity": gravity, "ranks": ranks}
    result = run_on_device(**options, dt=0.01, t_end=3)
    assert result.summary["max_energy_error"] < 1e-5
    (warning,) = result.warnings()
    assert "the step of 0.01 no longer resolves the orbit of body 3 (id 3)" in warning
    assert ("--integrator radau" if gravity == "direct" else "leave out --dt, --gravity") in warning
    assert "soften" not in warning


def test_following_the_advice_twice_resolves_it(run):
    """A step that is far too long does not see how close the comet really comes."""
    options = {"input": CASES / "comet.txt", "units": "solar", "t_end": 3}
    dt = 0.01
    for _ in range(2):
        dt = re.search(r"try --dt (\S+)", run(**options, dt=dt).stderr)[1]
    assert not run(**options, dt=dt).warnings()


def test_a_moon_is_watched_however_fast_its_planet_moves(run, tmp_path):
    mass, position, velocity = jacobi_system(1e-3, {"m": 0, "a": 0.01}, {"m": 1, "a": 1})
    path = write_table(tmp_path / "in", mass, position, velocity + np.array([100, 0, 0]))
    assert "body 2 (id 2)" in run(input=path, dt=0.02, steps=5).stderr
    assert not run(input=path, dt=0.002, steps=50).warnings()


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_a_moon_is_watched_though_the_star_pulls_it_far_harder(run, tmp_path, gravity):
    mass, position, velocity = jacobi_system(1e-12, {"m": 0, "a": 1e-5}, {"m": 1, "a": 1})
    options = {"input": write_table(tmp_path / "in", mass, position, velocity), "gravity": gravity}
    assert (
        "body 2 (id 2), which turns by about 0.6"
        in run(**options, dt=0.02, steps=5, ranks=2).stderr
    )
    assert not run(**options, dt=0.002, steps=5).warnings()


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_an_orbit_in_a_field_is_watched(run, tmp_path, gravity):
    path = write_table(tmp_path / "in", [0, 0], [[9, 0, 0], [1, 0, 0]], [[0, 0.3, 0], [0, 1, 0]])
    options = {"input": path, "external": "point(mass=1)", "gravity": gravity, "steps": 9}
    assert "body 2 (id 2), which turns by about 0.4" in run(**options, dt=0.45).stderr
    assert not run(**options, dt=0.1).warnings()


def test_a_box_is_watched(run):
    options = {"model": "plummer", "n": 300, "box": 200, "softening": 0.01, "steps": 2}
    assert "no longer resolves" in run(**options, dt=0.3).stderr


@pytest.mark.parametrize(
    "options",
    [
        {"input": ROOT / "inputs" / "figure-eight.txt", "dt": 0.02, "t_end": 7},
        {"model": "hernquist", "n": 1500, "t_end": 2},
        {"model": "hernquist", "n": 1500, "t_end": 0.2, "gravity": "tree"},
    ],
    ids=["through a point of no force", "direct", "tree"],
)
def test_a_good_step_draws_no_warning(run, options):
    assert not run(**options).warnings()

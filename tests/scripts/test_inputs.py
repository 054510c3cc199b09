import numpy as np
import pytest

from harness import ROOT


def test_the_giant_planets_have_their_published_orbits(run):
    """Periods from Standish's mean motions (JPL); axes from Simon et al. (1994)."""
    table = ROOT / "inputs" / "outer-solar-system.txt"
    steps = {"dt": 0.05, "t_end": 330, "snapshot_every": 5, "diagnostics_every": "1000steps"}
    result = run(input=table, units="solar", threads=1, **steps)
    states = [result.snapshot(index) for index in range(len(result.paths))]
    x, v = (np.array([state[name] for state in states]) for name in ("Coordinates", "Velocities"))
    x, v = x[:, 1:] - x[:, :1], v[:, 1:] - v[:, :1]

    longitude = np.unwrap(np.arctan2(x[..., 1], x[..., 0]), axis=0)
    period = 2 * np.pi / np.polyfit(result.times(), longitude, 1)[0]
    assert period == pytest.approx([11.862, 29.457, 84.015, 164.79], rel=2e-3)

    pull = 39.476926 * (1 + states[0]["Masses"][1:])
    axis = 1 / (2 / np.linalg.norm(x, axis=2) - (v**2).sum(axis=2) / pull)
    assert axis.mean(axis=0) == pytest.approx([5.2026, 9.5549, 19.2184, 30.1104], rel=2e-3)

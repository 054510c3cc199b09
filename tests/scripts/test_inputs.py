import numpy as np
import pytest

from harness import ROOT, succeed


def test_the_giant_planets_have_their_published_orbits(run):
    """Periods from Standish's mean motions (JPL); axes from Simon et al. (1994)."""
    result = run(ROOT / "inputs" / "outer-solar-system.ini", t_end=330, snapshot_every=5, threads=1)
    states = [result.snapshot(index) for index in range(len(result.paths))]
    x, v = (np.array([state[name] for state in states]) for name in ("Coordinates", "Velocities"))
    x, v = x[:, 1:] - x[:, :1], v[:, 1:] - v[:, :1]

    longitude = np.unwrap(np.arctan2(x[..., 1], x[..., 0]), axis=0)
    period = 2 * np.pi / np.polyfit(result.times(), longitude, 1)[0]
    assert period == pytest.approx([11.862, 29.457, 84.015, 164.79], rel=2e-3)

    pull = 39.476926 * (1 + states[0]["Masses"][1:])
    axis = 1 / (2 / np.linalg.norm(x, axis=2) - (v**2).sum(axis=2) / pull)
    assert axis.mean(axis=0) == pytest.approx([5.2026, 9.5549, 19.2184, 30.1104], rel=2e-3)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "inputs").glob("*.ini")), ids=lambda path: path.stem
)
def test_every_ready_run_passes_a_dry_run(path):
    said = succeed("nbody", path, "--dry-run", "--ranks=2", "--device=cpu").stderr
    assert said.count("warning") == said.count("1 would have no bodies")

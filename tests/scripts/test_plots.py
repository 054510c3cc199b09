"""What the pictures of bodies show, on snapshots whose answers are known."""

import sys

import h5py
import numpy as np
import pytest
from PIL import Image, ImageSequence

import animation
import plot_radii
import plot_run
import snapshots
from plot_bodies import View, film_bodies
from plot_box import film_density
from snapshots import Snapshot

SCALE = 3 * np.pi / 16


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "ROWS_AT_ONCE", 7001)

    def write(at, mass=1.0, time=0, box=0):
        path = tmp_path / f"snapshot_{time:04}.hdf5"
        with h5py.File(path, "w") as file:
            header = {"Time": time, "NumPart_Total": [0, len(at)], "BoxSize": box, "Redshift": 0}
            file.create_group("Header").attrs.update(header)
            file.create_group("Slabwise").attrs["Units"] = np.bytes_("nbody")
            file["PartType1/Coordinates"] = np.asarray(at, float)
            file["PartType1/Masses"] = np.ones(len(at)) * mass
            file["PartType1/ParticleIDs"] = np.arange(len(at), dtype=np.uint64) + 101
        return Snapshot(path)

    return write


def plummer_radius(fraction):
    return SCALE / np.sqrt(np.asarray(fraction) ** (-2 / 3) - 1)


def sphere(radius):
    direction = np.random.default_rng(1).normal(size=(len(radius), 3))
    return direction * (radius / np.linalg.norm(direction, axis=1))[:, None]


def evenly(count):
    return (np.arange(count) + 0.5) / count


def lines(series):
    return np.array([line.get_ydata() for line in plot_radii.plot_radii(series).axes[0].lines])


@pytest.mark.parametrize("sample", [20_000, 100_000])
def test_radii_are_plummers_whatever_the_centre_an_outlier_and_the_masses(
    snapshot, monkeypatch, sample
):
    monkeypatch.setattr(plot_radii, "SAMPLE", sample)
    share = evenly(60_000)  # the outer bodies are the heavier
    at = sphere(plummer_radius(share**2)) + np.array([300, -20, 7])
    at[-1] = 1e12
    found = lines([snapshot(at, mass=share)])[:, 0]
    assert found[2] == pytest.approx(0.768571, rel=2e-3)
    assert found == pytest.approx(plummer_radius([0.9, 0.75, 0.5, 0.25, 0.1, 0.01]), rel=0.01)


def test_a_sample_does_not_miss_the_one_heavy_body(snapshot, monkeypatch):
    monkeypatch.setattr(plot_radii, "SAMPLE", 1000)
    at, mass = sphere(np.full(20_000, 5.0)), np.full(20_000, 0.4 / 20_000)
    at[12_345], mass[12_345] = 0, 0.6
    assert lines([snapshot(at, mass)])[:, 0] == pytest.approx([5, 5, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("x", "mass", "expected"),
    [
        ([4], 1, [0]),
        ([1, 7], 0.1, [3, 3]),
        ([1, 7], 0, [3, 3]),
        ([1, 7], [1, 1e-3], [0, 6]),
        ([1, 3, 1e6], 1, [1, 1, 1e6 - 2]),
    ],
)
def test_a_few_bodies_each_show_their_distance(snapshot, x, mass, expected):
    assert lines([snapshot(np.outer(x, [0.6, 0, 0.8]), mass)])[:, 0] == pytest.approx(expected)


def test_a_projection_counts_the_bodies_in_view(snapshot):
    at = sphere(plummer_radius(evenly(9000))) * [1, 2, 0.5]
    at[0] = -1e30
    cluster = snapshot(at)
    view = View([cluster])
    for up, counts in enumerate(view.project(cluster), 1):
        limits = [view.limits(up), view.limits(0)]
        assert np.array_equal(counts, np.histogram2d(at[:, up], at[:, 0], view.bins, limits)[0])


def frames_of(film, tmp_path):
    animation.save_gif(film, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


@pytest.mark.parametrize(("film", "box"), [(film_bodies, 0), (film_density, 10)])
def test_in_an_animation_only_what_moves_changes(snapshot, tmp_path, film, box):
    """A clump on the right moves out and collapses, which would change any frame's own scales."""
    ball = sphere(evenly(1000))
    clumps = [(ball + 6), (ball / 100 + 9), (ball + 6)]
    series = [snapshot([*(ball + 2), *at], time=t, box=box) for t, at in enumerate(clumps)]
    for each in series:
        each.time = 0  # so that the titles are the same
    first, second, third = frames_of(film(series), tmp_path)
    assert np.array_equal(first, third)

    rows = np.flatnonzero((first != second).any(axis=(1, 2)))
    assert 20 < len(rows) <= rows.max() < 0.6 * len(first)
    resting = first[rows.max() + 1 :, : first.shape[1] // 2].astype(int)
    assert (resting[..., 0] - resting[..., 2] > 50).sum() > 100


def test_a_long_animation_skips_snapshots_but_not_the_last(snapshot, tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "FRAMES", 4)
    series = [snapshot([[min(t, 7) % 7, 0, 0]], time=t) for t in range(8)]  # ends where it began
    frames = [frame[35:] for frame in frames_of(film_bodies(series), tmp_path)]  # less the title
    assert [np.array_equal(frame, frames[0]) for frame in frames] == [True, False, False, True]


def figures(series, *words):
    """The still pictures of an isolated system under these options, by name."""
    given = plot_run.make_parser().parse_args([".", *words])
    framing = plot_run.Framing(given.centre, given.width, given.types)
    return dict(plot_run.isolated_pictures(series, framing))


def test_the_densest_clump_is_followed_even_when_another_grows_denser(snapshot):
    ball = sphere(plummer_radius(evenly(1000)))
    path = np.array([[9, 0, 0], [7, 5, 1], [-3, 8, 2]])
    series = [
        snapshot([*(ball * size - at), *(ball / 2 + at)], time=t)
        for t, (at, size) in enumerate(zip(path, [1, 0.1, 0.1], strict=True))
    ]
    drawn = figures(series, "--centre", "densest", "--width", "3")
    np.testing.assert_allclose([each.origin for each in series], path, atol=0.1)
    assert drawn["bodies.png"].axes[0].get_xlim() == (-1.5, 1.5)


def test_by_default_a_satellite_is_followed_and_its_whole_stream_fits(snapshot):
    cluster = sphere(plummer_radius(evenly(1000))) / 100
    envelope = sphere(np.full(2000, 0.03))
    tails = np.outer(np.linspace(-1, 1, 2000), [0, 1, 0])
    angles = np.linspace(0, 2, 4)
    path = 20 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    series = [
        snapshot(np.vstack([cluster, envelope + tails * (t / 3) ** 4]) + at, time=t)
        for t, at in enumerate(path)
    ]
    drawn = figures(series)
    np.testing.assert_allclose(
        drawn["orbits.png"].axes[0].lines[0].get_xydata(), path[:, :2], atol=0.01
    )
    assert 1 < drawn["bodies.png"].axes[0].get_ylim()[1] < 1.3

    assert "orbits.png" not in figures([snapshot(cluster + t / 100, time=t) for t in range(2)])


def test_orbits_are_those_of_the_few_massive_bodies_about_the_chosen_one(snapshot):
    """The slow one gets a line. The fast one turns too far between snapshots, and gets dots."""
    belt = sphere(np.full(8000, 3.0))
    mass = np.r_[np.zeros(8000), 1, 1e-3, 1e-3]

    def circle(radius, angle):
        return [radius * np.cos(angle), radius * np.sin(angle), 0]

    series = [
        snapshot(np.vstack([belt, [0, 0, 0], circle(5, t / 4), circle(1, 2 * t)]) + t, mass, t)
        for t in range(6)
    ]
    drawn = figures(series, "--centre", "8101")
    _, slow, fast = drawn["orbits.png"].axes[0].lines[::2]
    np.testing.assert_allclose(slow.get_xydata(), [circle(5, t / 4)[:2] for t in range(6)])
    assert (slow.get_linestyle(), fast.get_linestyle()) == ("-", "None")
    distances = [line.get_ydata() for line in drawn["radii.png"].axes[0].lines]
    np.testing.assert_allclose(distances, np.outer([0, 5, 1], np.ones(6)))


def test_of_many_orbits_the_ten_heaviest_are_named(snapshot):
    at, mass = sphere(np.arange(1.0, 25)), np.r_[np.zeros(14), np.ones(10)]
    (legend,) = figures([snapshot(at + t, mass, t) for t in range(2)])["orbits.png"].legends
    assert [int(text.get_text()) for text in legend.texts] == list(range(115, 125))


def test_a_chosen_type_without_mass_has_radii_by_count_about_a_point(run):
    folder = run(model="belt", n=1005, steps=0).dir
    series = plot_run.read_series(folder)
    drawn = figures(series, "--types", "2", "--centre", "0,0,4")
    with h5py.File(series[0].path) as file:
        distance = np.linalg.norm(file["PartType2/Coordinates"][:] - [0, 0, 4], axis=1)
    found = [line.get_ydata()[0] for line in drawn["radii.png"].axes[0].lines]
    assert found == pytest.approx(np.quantile(distance, plot_radii.FRACTIONS), rel=0.01)
    assert set(drawn) == {"bodies.png", "radii.png"}


@pytest.mark.parametrize(("column", "value"), [("", ""), (",external", ",0"), (",external", ",-3")])
def test_the_external_energy_is_drawn_if_there_is_any(tmp_path, column, value):
    path = tmp_path / "diagnostics.csv"
    path.write_text(f"time,kinetic,potential,energy,energy_error{column}\n0,1,-2,-4,0{value}\n")
    drawn = plot_run.plot_energy(path, "time").axes[0].lines
    assert [line.get_ydata()[0] for line in drawn] == [1, -2, -4, *([-3] if "3" in value else [])]


@pytest.mark.parametrize(
    ("word", "code", "message"),
    [
        ("--centre=1,2", 2, "is not X,Y,Z"),
        ("--width=nan", 2, "is not a length"),
        ("--types=6", 2, "is not a list of types"),
        ("--centre=21", 1, "no body has the id 21"),
        ("--types=3", 1, "no bodies of type 3"),
    ],
)
def test_a_bad_view_is_refused(run, monkeypatch, capsys, word, code, message):
    monkeypatch.setattr(sys, "argv", ["plot", str(run(model="cube", n=20, steps=0).dir), word])
    with pytest.raises(SystemExit, match=str(code)):
        sys.exit(plot_run.main())
    assert message in capsys.readouterr().err

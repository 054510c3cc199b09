"""A study's arithmetic, on made-up runs whose answers can be worked out by hand."""

import os
import sys

import pytest

from harness import ROOT, execute
from study.launcher import Launcher
from study.model import Link, Machine, Model, Projection
from study.points import Point, Results
from study.workloads import WORKLOADS
from timeline import Span, typical_step


def point(computes, step, bodies=1000, host=0):
    """Each rank waits for the rest of the step."""
    steady = [
        {"steps": 10, "compute": 10 * c, "exposed": 10 * (step - host - c), "seconds": 10 * step}
        for c in computes
    ]
    summary = {"ranks": len(computes), "nodes": 1, "bodies": bodies, "steps": 12, "checksum": "0"}
    summary |= {"shared_gpu": False, "shared_cores": False, "seconds": {"per_step": step, "io": 6}}
    return Point(WORKLOADS["nbody"], [summary | {"per_rank": [{"steady": s} for s in steady]}], [])


def test_waiting_for_a_busier_rank_is_imbalance():
    parts = point([2, 4], 6, host=0.5).parts
    assert (parts.compute, parts.imbalance, parts.exposed, parts.other, parts.io) == (
        3,
        1,
        1.5,
        0.5,
        0.5,
    )


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (point([4] * 4, 4.1), "98%; nothing"),
        (point([7] * 4, 8), "50%; what limits it most is kernels"),
        (point([4] * 4, 8), "communication that is not hidden, which costs 50%"),
        (point([2, 2, 4, 8], 8), "imbalance"),
        (point([4] * 4, 8, host=3), "the host's work"),
    ],
)
def test_the_limit_is_the_largest_loss(second, words):
    assert words in Results([point([8, 8], 8), second], {}, weak=False).limit_verdict()


def test_weak_efficiency_counts_the_work_done():
    larger = point([1] * 4, 1.25, bodies=2000)
    results = Results([point([1], 1), larger], {}, weak=True)
    assert (results.speedup(larger), results.efficiency(larger)) == pytest.approx((3.2, 0.8))


@pytest.mark.parametrize("weak", [False, True])
def test_no_checksums_are_said_to_agree_that_were_not_compared(weak):
    assert "no checksums" in Results([], {}, weak).checksum_verdict()
    one, two = point([2], 2), point([1, 1], 1)
    verdict = Results([one, two], {3: "failed"}, weak).checksum_verdict()
    assert ("no checksums" if weak else "all 2 runs, with a rank count of 1, 2.") in verdict

    on_and_off = Point(WORKLOADS["nbody"], two.runs, two.runs)
    verdict = Results([one, on_and_off], {}, weak).checksum_verdict()
    assert ("2 runs, with a rank count of 2, and" if weak else "all 3 runs") in verdict


def test_a_files_stamp_is_the_same_in_any_time_zone(tmp_path):
    (tmp_path / "input").write_text("1")
    os.utime(tmp_path / "input", (0, 0))
    code = f"from study.sweep import stamp; print(stamp({str(tmp_path / 'input')!r}))"
    result = execute([sys.executable, "-c", code], env={"TZ": "JST-9"}, cwd=ROOT / "scripts")
    assert result.stdout == "1 bytes from Thu Jan  1 00:00:00 1970 UTC\n"


def test_recipes_grow_from_any_form_of_a_count():
    grown = WORKLOADS["matmul"].grow({"a": "random:1kx2^3", "b": "random:8X1e2"}, 8)
    assert grown == {"a": "random:2048x16", "b": "random:16x200"}
    assert WORKLOADS["solve"].grow({"a": "poisson:1kx1kx1"}, 4) == {"a": "poisson:2048x2048x1"}


def test_the_model():
    def count(ranks, imbalance=1, **traffic):
        mean = 1600 / ranks
        nothing = dict.fromkeys(("exchanges", "messages", "bytes", "collectives"), 0)
        return (
            {"mean_work": mean, "work": imbalance * mean, "covering_work": mean / 2}
            | nothing
            | traffic
        )

    traffic = {"exchanges": 1, "messages": 100_000, "bytes": 100, "collectives": 3}
    counts = {1: count(1), 4: count(4, **traffic), 8: count(8, 1.5, **traffic)}
    base = point([16], 16)
    model = Model(Machine(4, Link(1000, 0.01), Link(50, 0.1)), base, counts)
    forecasts = [model.forecast(ranks) for ranks in (1, 4, 8, 16)]
    assert forecasts[1].seconds == pytest.approx(4 + 0 + 3 * 2 * 0.01)
    assert forecasts[2].seconds == pytest.approx(3 + (2 + 0.2 - 1) + 3 * 3 * 0.1)
    assert (forecasts[3].is_counted, forecasts[3].count["work"]) == (False, pytest.approx(225))
    projection = Projection(model, forecasts, base, "")
    assert projection.efficiency(forecasts[2]) == pytest.approx(2 / 5.1)
    assert "at 8 ranks, mostly through transfers" in projection.limit_verdict()


def test_one_step_is_cut_from_several_that_were_taken_together():
    kernels = [Span(0, "compute", "k", start, start + 1) for start in (11, 12, 14, 15, 17, 18)]
    assert typical_step([Span(0, "step", "steps 4 to 6", 10, 20), *kernels]) == (14, 17)


def test_nodes_are_filled_before_another_is_taken():
    launcher = Launcher("echo -n {ranks} 'on {nodes}' {ranks_per_node}", 4, "")
    assert [launcher.command(ranks)[2:] for ranks in (4, 6)] == [
        ["4", "on 1", "4"],
        ["6", "on 2", "3"],
    ]


@pytest.mark.parametrize(("gravity", "bodies"), [("direct", 2000), ("tree", 4000)])
def test_bodies_grow_so_that_the_work_does(gravity, bodies):
    nbody = WORKLOADS["nbody"]
    assert nbody.grow({"model": "cube", "n": "1000", "gravity": gravity}, 4) == {"n": str(bodies)}
    before, after = (nbody.work({"bodies": n, "gravity": gravity}) for n in (1000, bodies))
    assert after == 4 * before

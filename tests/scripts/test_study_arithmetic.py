"""A study's arithmetic, on made-up runs whose answers can be worked out by hand."""

import csv
import os
import sys

import numpy as np
import pytest

from harness import ROOT, execute
from study.comparison import MODELLED, doubts, read_rows
from study.launcher import Launcher
from study.model import Link, Machine, Model
from study.points import Point, Results
from study.projection import Projection
from study.rates import Rates, Slab
from study.workloads import WORKLOADS
from systems import grid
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


def count(ranks, imbalance=1, **traffic):
    mean = 1600 / ranks
    keys = ("exchanges", "messages", "bytes", "collectives", "collective_bytes", "halo_work")
    work = {"mean_work": mean, "work": imbalance * mean, "covering_work": mean / 2, "size": 1600}
    return work | dict.fromkeys(keys, 0) | traffic


MACHINE = Machine(4, Link(1000, 0.01), Link(50, 0.1))
TRAFFIC = {"exchanges": 1, "messages": 100_000, "bytes": 100, "collectives": 3}
COUNTS = {1: count(1), 4: count(4, **TRAFFIC), 8: count(8, 1.5, **TRAFFIC)}


def test_the_model():
    model = Model(MACHINE, Rates([Slab(1, 16, 0)], on_one_rank=True), COUNTS)
    projection = Projection(model, [point([16], 16)], dict.fromkeys((1, 4, 8, 16), 1))
    forecasts = projection.forecasts
    assert forecasts[1].seconds == pytest.approx(4 + 0 + 3 * 2 * 0.01)
    assert forecasts[2].seconds == pytest.approx(3 + (2 + 0.2 - 1) + 3 * (2 * 0.01 + 0.1))
    assert (forecasts[3].is_counted, forecasts[3].count["work"]) == (False, pytest.approx(225))
    assert projection.efficiency(forecasts[2]) == pytest.approx(2 / 4.56)
    assert "at 8 ranks, mostly through transfers" in projection.limit_verdict()
    assert "No point" in projection.check_verdict()


def test_a_slab_has_the_rate_that_was_measured_at_its_size():
    rates = Rates([Slab(1, 16, 0), Slab(1 / 4, 8, 0), Slab(1 / 16, 8.5, 0)], on_one_rank=True)
    loads = (2, 1, 1 / 2, 1 / 4, 1 / 16, 1 / 256)
    assert list(map(rates.kernels, loads)) == pytest.approx([32, 16, 128**0.5, 8, 8.5, 8.5])
    assert list(map(rates.covers, loads)) == [False, True, True, True, True, False]
    projection = Projection(Model(MACHINE, rates, COUNTS), [point([16], 16)], {1: 1, 4: 1})
    assert "at 4 ranks, mostly through the kernels' lower rate" in projection.limit_verdict()


@pytest.mark.parametrize(
    ("step", "words"), [(5.5, "is within 15% of every measured step: -8% on 4"), (7, "28% shorter")]
)
def test_the_model_is_held_against_runs_that_it_was_not_given(step, words, tmp_path):
    """Its kernels are those with overlap off, and its reductions take 0.06."""
    four = Point(WORKLOADS["nbody"], point([3] * 4, step).runs, point([5] * 4, 9).runs)
    model = Model(MACHINE, Rates([Slab(1, 16, 0)], on_one_rank=True), COUNTS)
    projection = Projection(model, [point([16], 16), four], {1: 1, 4: 1, 8: 1})
    (check,) = projection.checks
    assert (check.seconds, check.from_one_rank) == pytest.approx((5.06, 4.06))
    assert projection.forecasts[-1].kernels == pytest.approx(3 * 5 / 4)
    said = " ".join(projection.verdicts())
    assert (words in said, "CONTRADICTS" in said) == (True, step == 7)
    (tmp_path / "projection.csv").write_text(projection.as_csv())
    assert doubts(read_rows(tmp_path / "projection.csv", MODELLED)) == projection.contradictions()


@pytest.mark.parametrize(
    ("more", "flops"), [({}, 13e6), ({"pairs_per_body": 300}, 5.7e6)], ids=["direct", "tree"]
)
def test_the_rate_its_share_of_the_peak_and_the_energy(more, flops):
    two = point([1, 1], 2)
    two.summary |= {"integrator": "leapfrog", "gpu_watts": 700} | more
    peaks = {"single_flops_per_second": 1e7, "double_flops_per_second": 5e6}
    results = Results([two], {}, False, options={"precision": "single"}, peaks=peaks)
    (row,) = csv.DictReader(results.as_csv().splitlines())
    found = [float(row[key]) for key in ("flops_per_second", "share_of_peak", "joules_per_step")]
    assert found == pytest.approx([flops / 2, flops / 2 / 2e7, 1400])


@pytest.mark.parametrize("sides", [(9, 8, 7), (30, 4, 1)])
def test_iterations_follow_the_root_of_the_condition_number(sides):
    found = WORKLOADS["solve"].iterations({"a": "poisson:{}x{}x{}".format(*sides)})
    assert found == pytest.approx(np.linalg.cond(grid(*sides).toarray()) ** 0.5)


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

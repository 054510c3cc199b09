"""With whom the tree exchanges, and what a dry run counts of that from a sample."""

import json

import numpy as np
import pytest

import shapes
from harness import flags, succeed, write_table, write_typed_snapshot

SILENT = {"snapshot_every": "never", "checkpoint_every": "never", "diagnostics_every": "never"}


def counted(problem, ranks):
    dry = ["--device=cpu", "--dry-run", "--traffic", "--json", f"--ranks={ranks}"]
    return json.loads(succeed("nbody", *flags(problem), *dry).stdout)["step"]


def sent(result, key):
    return [rank["steady"][key] / rank["steady"]["steps"] for rank in result.summary["per_rank"]]


@pytest.mark.parametrize(("model", "n", "ranks"), [("plummer", "64k", 5), ("merger", "16k", 12)])
def test_runs_send_what_was_counted(run, model, n, ranks):
    problem = SILENT | {"model": model, "n": n, "gravity": "tree", "dt": 0.01, "steps": 3}
    step, result = counted(problem, ranks), run(**problem, ranks=ranks)
    for key in ("messages", "bytes"):
        assert max(sent(result, key)) == pytest.approx(step[key], rel=0.2)


@pytest.mark.heavy
def test_so_do_27_ranks_whose_bodies_were_only_sampled(run):
    problem = SILENT | {"model": "plummer", "n": "512k", "dt": 0.002, "steps": 1}
    step, result = counted(problem, 27), run(**problem, ranks=27)
    assert result.summary["checksum"] == run(**problem, threads=2).summary["checksum"]
    for key in ("messages", "bytes"):
        assert max(sent(result, key)) == pytest.approx(step[key], rel=0.2)


def test_ranks_that_are_far_apart_send_each_other_nothing(run, tmp_path):
    """Two equal cubes, one on each rank."""
    mass, position = shapes.cube(4000)
    table = write_table(
        tmp_path / "bodies.txt", np.tile(mass, 2), np.vstack([position + 100, position - 100])
    )
    problem = SILENT | {
        "input": table,
        "gravity": "tree",
        "softening": 0.01,
        "dt": 1e-6,
        "steps": 3,
    }
    assert counted(problem, 2)["messages"] == 0
    result = run(**problem, ranks=2)
    assert sent(result, "messages") == [0, 0]
    assert result.summary["checksum"] == run(**problem).summary["checksum"]


@pytest.mark.heavy
def test_far_more_ranks_than_domain_cells_are_counted_too():
    """A cell has at most 4 sqrt(N) bodies, and the fullest here has over half of that."""
    step = counted({"model": "cube", "n": 10_000, "gravity": "tree", "steps": 1}, 100_000)
    assert 200 < step["work"] <= 400


def test_the_sample_of_a_file_does_not_depend_on_its_order(tmp_path):
    """Every second body of the ordered lattice would lie on half of its planes."""
    mass, position = shapes.lattice(82**3)
    shuffled = np.random.default_rng(1).permutation(position)
    steps = [
        counted({"input": path, "softening": 1e-3, "steps": 1}, 27)
        for path in (
            write_typed_snapshot(tmp_path / "ordered.hdf5", [0, len(mass)], mass, position),
            write_typed_snapshot(tmp_path / "shuffled.hdf5", [0, len(mass)], mass, shuffled),
        )
    ]
    assert steps[0] == pytest.approx(steps[1], rel=0.1)


@pytest.mark.heavy
@pytest.mark.parametrize("model", ["plummer", "cube"])
def test_a_thousand_ranks_share_a_billion_bodies_evenly_and_send_little(model):
    step = counted({"model": model, "n": 10**9, "steps": 1}, 1000)
    assert step["messages"] <= 400
    assert step["bytes"] <= 50e6
    assert 1 < step["work"] / step["mean_work"] <= 1.1

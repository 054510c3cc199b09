"""A dry run warns of ranks that would idle, and the count that it names has none."""

import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse

from harness import succeed, write_table


def plan(*words, ranks, processes=1):
    dry = ["--device=cpu", "--dry-run", "--json", f"--ranks={ranks}"]
    result = succeed(*words, *dry, ranks=processes)
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize(
    ("words", "ranks"),
    [
        ("nbody --model=cube --n=16 --steps=1", 5),
        ("nbody --model=cube --n=20000 --gravity=direct --steps=1", 3000),
        ("nbody --model=plummer --n=8 --softening=0 --t-end=1", 64),
        ("matmul random:300x300 random:300x300", 4096),
        ("solve poisson:20x20x20", 200),
    ],
)
def test_every_workload_names_a_count_that_draws_no_warning(words, ranks):
    planned, said = plan(*words.split(), ranks=ranks)
    better = planned["better_ranks"]
    assert f"warning: {ranks} ranks are a poor fit" in said
    assert f"With {better}, " in said
    advised, said = plan(*words.split(), ranks=better)
    assert (advised["better_ranks"], "poor fit" in said) == (None, False)
    assert advised["busy_share"] >= max(0.8, planned["busy_share"])
    assert min(advised["slabs"]) > 0


@pytest.mark.parametrize(("side", "ranks", "grid"), [("200k", 997, 900), (20000, 97, 64)])
def test_a_product_on_a_prime_count_is_sent_to_a_grid_nearby(side, ranks, grid):
    words = ["matmul", *2 * [f"random:{side}x{side}"], "--traffic"]
    planned, said = plan(*words, ranks=ranks)
    advised, square = (plan(*words, ranks=count)[0] for count in (planned["better_ranks"], grid))
    assert advised["step"]["work"] <= 1.02 * square["step"]["work"] < planned["step"]["work"]
    assert min(advised["slabs"]) > 0
    assert "% less time" in said


@pytest.mark.parametrize(("more", "processes"), [([], 1), ([], 3), (["--traffic"], 1)])
def test_a_matrix_of_two_tiles_for_every_three_ranks(tmp_path, more, processes):
    """A diagonal matrix of 1,024 rows has 128 equal tiles."""
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse.diags(np.arange(1.0, 1025)))
    planned, said = plan("solve", tmp_path / "a.mtx", *more, ranks=192, processes=processes)
    assert (planned["better_ranks"], planned["busy_share"]) == (128, pytest.approx(2 / 3))
    assert said.count("idle for 33% of a step, and 64 would have no rows") == 1
    assert "take no longer" in said


def test_several_processes_do_not_wait_for_one_that_counts():
    words = ["nbody", "--model=plummer", "--n=5000", "--gravity=tree", "--dt=1e-3", "--steps=1"]
    assert sum(plan(*words, ranks=4, processes=2)[0]["slabs"]) == 5000


@pytest.mark.parametrize(("more", "processes"), [([], 1), ([], 3), (["--traffic"], 1)])
def test_a_box_with_half_of_its_bodies_in_one_cell_can_use_two_ranks(tmp_path, more, processes):
    position = np.random.default_rng(0).random((4000, 3))
    position[::2] = -0.01 + 1e-4 * position[::2]  # wraps into the last column
    table = write_table(tmp_path / "bodies.txt", np.ones(4000), position)
    words = ["nbody", "--input", table, "--box=1", "--softening=0.01", "--steps=1", *more]
    planned, _ = plan(*words, ranks=8, processes=processes)
    assert planned["busy_share"] == pytest.approx(1 / 4, rel=0.05)
    assert planned["better_ranks"] == 2

"""What --dry-run --traffic counts, against what real runs send and what SciPy finds."""

import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from harness import launch, refusal, succeed
from systems import grid


def plan(*words, ranks):
    dry = ["--device=cpu", "--dry-run", "--traffic", "--json", f"--ranks={ranks}"]
    return json.loads(succeed(*words, *dry).stdout)


def sent(folder, *words, ranks, code=0):
    """Each rank's messages, bytes and collectives in a step."""
    result = launch(*words, "--device=cpu", "--json", "--dir", folder / "run", ranks=ranks)
    assert result.returncode == code, result.stderr
    steady = [rank["steady"] for rank in json.loads(result.stdout)["per_rank"]]
    return [{key: value / rank["steps"] for key, value in rank.items()} for rank in steady]


@pytest.mark.parametrize(("bodies", "ranks"), [(1024, 1), (1024, 2), (1536, 3), (1536, 6)])
def test_the_ring(tmp_path, bodies, ranks):
    """The last step also sends the potential."""
    words = ["nbody", "--model=cube", f"--n={bodies}", "--diagnostics-every=never", "--steps=42"]
    planned = plan(*words, ranks=ranks)
    step, first = planned["step"], sent(tmp_path, *words, ranks=ranks)[0]
    assert step["mean_work"] * ranks == bodies * (bodies + planned["tile"]) / 2
    assert step["work"] == pytest.approx(step["mean_work"])
    assert (step["messages"], step["collectives"]) == (first["messages"], first["collectives"])
    assert step["bytes"] == pytest.approx(first["bytes"], rel=1e-2)
    assert step["exchanges"] == {1: 0, 2: 3, 3: 3, 6: 4}[ranks]  # six short visits go in pairs


def test_ranks_without_bodies_make_the_busiest_stand_out():
    step = plan("nbody", "--model=cube", "--n=16", "--steps=1", ranks=5)["step"]
    assert (step["work"] / step["mean_work"], step["messages"]) == (pytest.approx(5), 2)


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_a_boxs_ghosts_halos_and_transposes(tmp_path, ranks):
    words = ["nbody", "--model=lcdm", "--n=32^3", "--box=32Mpc", "--accuracy=0.03", "--steps=12"]
    step, ranks_sent = plan(*words, ranks=ranks)["step"], sent(tmp_path, *words, ranks=ranks)
    assert step["mean_work"] * ranks == pytest.approx(32**3)
    assert step["bytes"] == pytest.approx(max(rank["bytes"] for rank in ranks_sent), rel=0.1)
    most = max(rank["messages"] for rank in ranks_sent)
    assert step["messages"] == pytest.approx(most, abs=2)  # a lattice has no migrants yet


@pytest.mark.parametrize("ranks", [2, 4])
def test_panels(tmp_path, ranks):
    """Of six steps after the warm-up, five send a panel to every other rank."""
    words = ["matmul", "random:96x256", "random:256x128", "--grid-columns=1"]
    step, panel = plan(*words, ranks=ranks)["step"], 32 * 128 * 8
    assert step["work"] == step["mean_work"] == step["covering_work"] == 96 * 32 * 128 / ranks
    assert step["bytes"] == 2 * panel * (ranks - 1) / ranks
    in_all = sum(rank["bytes"] for rank in sent(tmp_path, *words, ranks=ranks))
    assert in_all == pytest.approx(5 / 6 * step["bytes"] * ranks / 2)


@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres"])
def test_a_grids_halo_is_two_planes(tmp_path, method):
    """The last iteration is followed by one more product, for the true residual."""
    words = [
        "solve",
        "poisson:16x16x200",
        f"--method={method}",
        "--max-iterations=90",
        "--tolerance=1e-300",
        "--reorder=off",
    ]
    step = plan(*words, ranks=3)["step"]
    assert step["bytes"] == (2 if method == "bicgstab" else 1) * 2 * 16 * 16 * 8
    middle = sent(tmp_path, *words, ranks=3, code=3)[1]
    for key in ("bytes", "messages", "collectives"):
        assert step[key] == pytest.approx(middle[key], rel=0.1)


@pytest.mark.parametrize("matrix", ["poisson:31x22x17", "a.mtx"])
def test_a_reordered_systems_halos(tmp_path, matrix):
    """The dry run must also find that the file gets CG, with one product in an iteration."""
    order = np.random.default_rng(0).permutation(90 * 90)
    scipy.io.mmwrite(tmp_path / "a.mtx", grid(90, 90)[order][:, order])
    words = ["solve", matrix.replace("a.mtx", str(tmp_path / "a.mtx"))]
    words += ["--max-iterations=90", "--tolerance=1e-300"]
    step, ranks_sent = plan(*words, ranks=5)["step"], sent(tmp_path, *words, ranks=5, code=3)
    for key in ("bytes", "messages"):
        assert step[key] == pytest.approx(max(rank[key] for rank in ranks_sent), rel=0.1)


@pytest.mark.parametrize(("seed", "ranks"), [(1, 2), (2, 7), (3, 64), (4, 1024)])
def test_a_files_ghosts(tmp_path, seed, ranks):
    matrix = scipy.sparse.random(700, 700, 0.004, "csr", random_state=seed) + scipy.sparse.eye(700)
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
    planned = plan("solve", tmp_path / "a.mtx", "--method=cg", ranks=ranks)
    owner = np.repeat(np.arange(ranks), planned["slabs"])
    rows, columns = matrix.nonzero()
    ghosts = np.zeros((ranks, ranks))
    for taker, column in set(zip(owner[rows], columns, strict=True)):
        ghosts[taker, owner[column]] += taker != owner[column]
    assert planned["step"]["bytes"] == 8 * max(ghosts.sum(axis).max() for axis in (0, 1))
    assert planned["step"]["messages"] == max((ghosts > 0).sum(axis).max() for axis in (0, 1))


def test_it_needs_a_dry_run_on_one_process():
    words = ["nbody", "--model=cube", "--steps=1", "--traffic"]
    assert "goes with --dry-run" in refusal(*words)
    assert "on one process" in refusal(*words, "--dry-run", ranks=2)

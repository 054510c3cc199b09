import json
import re

import pytest
import scipy.io
import scipy.sparse

from harness import flags, refusal, succeed
from systems import grid


def rows_of(name, device, n, ranks=1, threads=1):
    words = flags({"n": n, "device": device, "json": True, "threads": threads})
    return json.loads(succeed("bench", name, *words, ranks=ranks).stdout)[name]


@pytest.mark.heavy
def test_bench_nbody_checks_and_reports_each_case(device):
    rows = rows_of("nbody", device, 3000, ranks=2)
    assert [row["case"].split(",")[0] for row in rows] == ["single", "single", "double"]
    for row, limit in zip(rows, [1e-6, 1e-6, 1e-13], strict=True):
        assert row["interactions_per_second"] == pytest.approx(3000**2 / row["seconds_per_step"])
        assert 0 < row["median_error"] < limit
        assert 0 < row["baseline_median_error"] < 10 * limit


def test_bench_tree_checks_its_forces_and_counts_the_active_bodies_of_hermite_steps(device):
    *trees, row = rows_of("tree", device, 600, ranks=2)
    assert [case["case"] for case in (*trees, row)] == ["cube", "plummer", "hermite"]
    for tree in trees:
        assert tree["bodies_per_second"] == pytest.approx(600 / tree["seconds"])
        assert 0 < tree["median_error"] < tree["p99_error"] < 2e-3
    assert 1 < row["active_bodies"] < 300
    pairs = row["interactions_per_second"] * row["seconds_per_block_step"]
    assert pairs == pytest.approx(600 * row["active_bodies"])
    assert 0 < row["energy_error"] < 1e-6


@pytest.mark.heavy
def test_bench_orbits_checks_each_run_and_sets_it_beside_the_plain_one(device):
    belt, singles, binaries, tree, field = rows_of("orbits", device, 120, ranks=2)
    assert (belt["time"], binaries["time"]) == (100, 1)
    assert 0 < belt["massless_error"] < 1e-12
    for plain, row in [(singles, binaries), (tree, field)]:
        assert row["relative_cost"] == pytest.approx(row["total_seconds"] / plain["total_seconds"])
        assert 0 < row["energy_error"] < 1e-5


@pytest.mark.heavy
def test_bench_treepm_runs_to_today_and_checks_both_ends(device):
    early, late = rows_of("treepm", device, "8^3", ranks=2)
    assert (early["case"], late["case"], late["bodies"]) == ("z = 49", "z = 0", 512)
    assert late["relative_cost"] == pytest.approx(late["seconds"] / early["seconds"])
    for row in (early, late):
        assert row["body_steps_per_second"] == pytest.approx(512 / row["seconds"])
        assert 1e-6 < row["median_error"] < 6e-3
    assert "needs a cube" in refusal("bench", "treepm", "--n=500", "--device", device)


def test_bench_treepm_tells_of_each_step_before_its_long_check():
    said = succeed("bench", "treepm", "--n=8^3", "--device=cpu").stderr
    assert re.findall(r"A step at z = (\d+) takes [\d.]+ [mu]?s;", said) == ["49", "0"]


@pytest.mark.heavy
def test_bench_matmul_gives_each_way_its_rate_and_its_error(device):
    rows = rows_of("matmul", device, 301, ranks=2)
    assert len(rows) == (11 if device == "gpu" else 6)
    for row in rows:
        roundoff = 2**-53 if row["precision"] == "double" else 2**-24
        assert 0.05 < row["error"] / roundoff < (2**14 if "tf32" in row["case"] else 8)
        assert row["flops_per_second"] == pytest.approx(2 * 301**3 / row["seconds"])


@pytest.mark.heavy
def test_bench_solve_checks_cg_against_its_baseline(device):
    rows = rows_of("solve", device, 8000, ranks=2, threads=2)
    names = ["poisson:20x20x20", "power law", "poisson:23x23x23"]
    assert [(row["case"], row["preconditioner"]) for row in rows] == [
        (name, preconditioner) for name in names for preconditioner in ("none", "jacobi")
    ]
    assert rows[0]["nonzeros"] == 7 * 20**3 - 6 * 20**2
    assert 9 < rows[2]["nonzeros"] / 8000 < 13
    for row in rows:
        passes = 12 if row["preconditioner"] == "jacobi" else 10
        moved = row["bytes_per_nonzero"] * row["nonzeros"] + 8 * passes * row["rows"]
        assert row["bytes_per_second"] == pytest.approx(moved / row["seconds"])
        assert 12 < row["bytes_per_nonzero"] < 16


@pytest.mark.heavy
def test_bench_solve_times_a_file_and_its_reading(device, tmp_path):
    path = tmp_path / "a.mtx"
    words = ["bench", "solve", "--matrix", path, "--device", device, "--threads", 1]
    scipy.io.mmwrite(path, grid(30, 30))
    found = json.loads(succeed(*words, "--json").stdout)
    rate = path.stat().st_size / found["read_seconds"]
    assert found["read_bytes_per_second_per_rank"] == pytest.approx(rate)
    assert [(row["case"], row["rows"]) for row in found["solve"]] == [("a.mtx", 900)] * 2

    jacobi, amg = found["whole_solves"]
    assert (jacobi["ending"], amg["ending"], amg["preconditioner"]) == ("converged",) * 2 + ("amg",)
    assert 5 * amg["iterations"] < jacobi["iterations"]
    assert amg["share_of_jacobi"] == pytest.approx(amg["seconds"] / jacobi["seconds"])
    assert 12 * grid(30, 30).nnz < jacobi["device_bytes"] < amg["device_bytes"]

    scipy.io.mmwrite(path, grid(30, 30) - 3 * scipy.sparse.eye(900))
    assert "not definite" in refusal(*words, ranks=2)


def test_bench_vector_add_times_each_way_over_sizes(device):
    rows = rows_of("vector-add", device, 5003, ranks=3)
    assert [row["elements"] for row in rows] == [312, 1250, 5003]
    for row in rows:
        times = [value for key, value in row.items() if key.endswith("_seconds")]
        assert len(times) == (4 if device == "gpu" else 2)
        assert min(times) > 0


@pytest.mark.parametrize(
    ("name", "n", "on_cpu", "with_gpu"),
    [("streams", 29, 1, 14), ("memory", 5003, 1, 5), ("kernels", 1501, 3, 22)],
)
def test_the_lessons_pass_their_checks_at_awkward_sizes(device, name, n, on_cpu, with_gpu):
    rows = rows_of(name, device, n, ranks=2)
    assert len(rows) == (with_gpu if device == "gpu" else on_cpu)
    assert all(row["seconds"] > 0 for row in rows)


@pytest.mark.parametrize("name", ["matmul", "vector-add", "streams", "memory", "kernels"])
@pytest.mark.both_builds
def test_a_benchmark_with_no_gpu_prints_the_cpus_rows_and_says_why(name):
    lines = succeed("bench", name, "--n", 300, env={"CUDA_VISIBLE_DEVICES": ""}).stdout.splitlines()
    assert lines[2].startswith("CPU") or lines[2].split()[0] == "300"
    assert lines[-1].startswith("The GPU's rows are missing: ")
    assert "CUDA" in lines[-1]


def test_bench_memory_takes_at_most_a_gibibyte():
    assert "at most 1 GiB" in refusal("bench", "memory", "--n", "257M", "--device", "cpu")


@pytest.mark.parametrize("name", ["vector-add", "streams"])
def test_a_benchmark_too_large_for_memory_is_refused(name):
    words = ["bench", name, "--n", "1e13", "--device", "cpu"]
    assert "not enough memory" in refusal(*words, ranks=2, code=1)


def test_more_ranks_are_not_advised_where_each_needs_as_much():
    error = refusal("bench", "links", "--n", "1e13", "--device", "cpu", ranks=2, code=1)
    assert error.endswith("more ranks would not help")

"""However a product is cut among ranks and launches, its bits are the same."""

import json
import shutil

import h5py
import numpy as np
import pytest

from harness import (
    PROGRAM,
    ROOT,
    ends_during,
    flags,
    inspect,
    launch,
    need_transport,
    refusal,
    succeed,
)
from jobs import read_summary, stop_during_a_checkpoint
from products import TYPES, normal, roundings

METHODS = pytest.mark.parametrize("method", ["native", "emulated"])
KINDS = pytest.mark.parametrize(
    ("method", "precision"),
    [*((m, p) for m in ("native", "emulated") for p in TYPES), ("tf32", "single")],
)
RAGGED = ("random:1031x1543", "random:1543x1109")
DEEP = ("random:61x17001", "random:17001x83")


@pytest.mark.heavy
@KINDS
def test_any_ranks_on_slabs_or_a_grid_give_the_same_bits(multiply, device, method, precision):
    options = {"method": method, "precision": precision}
    options["device"] = "gpu" if device == "gpu" else "check"
    factors = RAGGED if device == "gpu" else ("random:211x307", "random:307x149")
    expected = multiply(*factors, **options).result()
    for ranks, columns in [(2, 1), (3, 3), (4, 2), (6, 1), (6, 3), (8, 1), (8, 2)]:
        product = multiply(*factors, ranks=ranks, grid_columns=columns, **options)
        assert product.summary["grid"] == [ranks // columns, columns]
        assert product.result() == expected, (ranks, columns)


@METHODS
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_every_transport_gives_the_same_bits(multiply, device, transport, method):
    need_transport(device, transport)
    options = {"method": method, "device": "gpu" if device == "gpu" else "check"}
    expected = multiply(*DEEP, **options).result()
    options["transport"] = transport
    assert multiply(*DEEP, ranks=4, grid_columns=2, **options).result() == expected
    assert multiply(*DEEP, ranks=3, grid_columns=1, overlap="off", **options).result() == expected


@pytest.mark.heavy
@METHODS
def test_threads_do_not_change_the_bits(multiply, method):
    factors = ("random:1100x300", "random:300x500")
    assert len({multiply(*factors, method=method, threads=t).result() for t in (1, 2, 5)}) == 1


@pytest.mark.parametrize("seed", range(8))
def test_any_shape_on_any_grid_matches_numpy(multiply, seed):
    random = np.random.default_rng(seed)
    rows, depth, columns = (int(2 ** random.uniform(0, 7)) for _ in range(3))
    down, across = random.integers(1, 4, 2)
    a, b = normal(seed, rows, depth), normal(seed + 100, depth, columns)
    options = {"method": ["native", "emulated"][seed % 2], "device": "check"}
    product = multiply(a, b, ranks=down * across, grid_columns=across, **options)
    assert roundings(product.c, a, b) < 5
    assert product.result() == multiply(a, b, **options).result()


@pytest.mark.gpu
@pytest.mark.parametrize("precision", TYPES)
@pytest.mark.parametrize("factors", [DEEP, ("random:4200x300", "random:300x2100")])
def test_emulation_gives_the_same_bits_on_cpu_and_gpu(multiply, factors, precision):
    options = {"method": "emulated", "precision": precision}
    on_gpu = multiply(*factors, device="gpu", **options)
    assert on_gpu.summary["method"] == "emulated"
    assert on_gpu.result() == multiply(*factors, ranks=2, threads=2, **options).result()


@pytest.mark.heavy
@KINDS
def test_a_run_goes_on_from_its_checkpoint_without_its_input(
    multiply_on_device, device, method, precision
):
    a = normal(1, 70, 17001).astype(TYPES[precision])
    options = {"method": method, "precision": precision, "checkpoint_every": "5steps"}
    product = multiply_on_device(a, "random:17001x90", ranks=4, grid_columns=2, **options)
    expected = product.result()
    product.path.unlink()
    product.factors[0].unlink()

    words = ["--resume", "--dir", product.dir, "--device", device, "--grid-columns", 1]
    assert "Going on from step" in succeed("matmul", *words, ranks=3).stderr
    product.summary = read_summary(product.dir)
    assert product.result() == expected


@pytest.mark.heavy
@METHODS
def test_a_signal_stops_a_product_and_leaves_no_output(
    multiply_on_device, device, tmp_path, method
):
    output, folder = tmp_path / "c.npy", tmp_path / "run"
    options = {"a": DEEP[0], "b": DEEP[1], "output": output, "method": method, "device": device}
    step = stop_during_a_checkpoint(folder, "matmul", "1steps", **options)
    assert not list(tmp_path.glob("c.npy*"))
    found = inspect(folder / "checkpoint.hdf5")
    assert (found["step"], found["rows"], found["columns"]) == (step, 61, 83)
    assert step > 0

    succeed("matmul", *flags(options), "--dir", folder, "--resume", ranks=3)
    assert output.read_bytes() == multiply_on_device(*DEEP, method=method).path.read_bytes()


@pytest.mark.parametrize(
    "change", [("method", "emulated"), ("precision", "single"), ("seed", 2), ("b", "random:9x8")]
)
def test_a_resumed_product_keeps_its_problem(tmp_path, change):
    (tmp_path / "stop").touch()
    assert launch("matmul", "random:7x9", "random:9x5", "--dir", tmp_path).returncode == 75
    error = refusal("matmul", f"--{change[0]}", change[1], "--dir", tmp_path, "--resume")
    assert f"--resume: {change[0]} is {change[1]}" in error


def test_a_resumed_product_refuses_a_changed_dataset_or_file(multiply, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"], file["y"] = np.eye(40), np.ones((40, 40))
    product = multiply(f"{tmp_path}/in.h5:/x", "random:40x3", checkpoint_every="2steps")
    words = ["random:40x3", "--dir", product.dir, "--resume"]
    assert "--resume: a is" in refusal("matmul", f"{tmp_path}/in.h5:/y", *words)
    with h5py.File(tmp_path / "in.h5", "r+") as file:
        file["x"][0, 0] = 2
    assert "is not the file" in refusal("matmul", f"{tmp_path}/in.h5:/x", *words)


@pytest.mark.parametrize("method", ["native", "emulated"])
def test_checkpoints_of_format_2_go_on(tmp_path, method):
    # [[0, 1, ... 39], [40, ...], ...] times random:40x20, stopped part of the way
    shutil.copy(
        ROOT / "tests" / "data" / f"checkpoint-v2-{method}.hdf5", tmp_path / "checkpoint.hdf5"
    )
    with h5py.File(tmp_path / "checkpoint.hdf5") as file:
        assert file["Slabwise"].attrs["FormatVersion"] == 2
        assert file["Slabwise"].attrs["Step"] > 0
    succeed("matmul", "--resume", "--dir", tmp_path, "--output", tmp_path / "c.npy", ranks=2)
    np.save(tmp_path / "eye.npy", np.eye(40))
    succeed("matmul", "eye.npy", "random:40x20", "--output", "b.npy", cwd=tmp_path)
    a, b = np.arange(120.0).reshape(3, 40), np.load(tmp_path / "b.npy")
    assert roundings(np.load(tmp_path / "c.npy"), a, b) < 4


def test_the_check_finds_a_wrong_product(device):
    succeed("--device", device, ranks=4, program=PROGRAM.parent / "tests" / "test_freivalds")


def plan(size, ranks, **options):
    words = flags({"dry_run": True, "json": True, "device": "gpu", "ranks": ranks} | options)
    return json.loads(succeed("matmul", *[f"random:{size}x{size}"] * 2, *words).stdout)


def test_slabs_give_way_to_a_grid_when_they_get_thin():
    assert plan(16384, 8)["slabs"] == [2048] * 8
    assert plan(16384, 8)["grid_columns"] == plan(196608, 32)["grid_columns"] == 1
    assert plan(2048, 8)["grid_columns"] > 1
    assert plan(65536, 64)["grid_columns"] > 1


def test_40000_rows_in_double_fit_80_gb_with_a_bounded_workspace():
    for size in (16384, 40000, 100000):
        workspace = plan(size, 1, method="emulated")["device_bytes"] - 3 * 8 * size**2
        assert 0 < workspace < 4.1e9
    assert plan(40000, 1, method="emulated")["device_bytes"] < 45e9


def test_the_check_of_a_deep_product_takes_little_memory(multiply):
    summary = multiply("random:4x1M", "random:1Mx4", ranks=4, grid_columns=2).summary
    assert 0 < summary["error"] < 1e-16
    assert max(rank["peak_memory"] for rank in summary["per_rank"]) < 2**25 + 2**21


def test_memory_is_a_ranks_slabs_and_two_panels(multiply_on_device):
    size = 1536
    for ranks in (1, 2, 4):
        summary = multiply_on_device(
            *[f"random:{size}x{size}"] * 2, ranks=ranks, grid_columns=1
        ).summary
        expected = 8 * size**2 * (3 / ranks + (2 / 8 if ranks > 1 else 0))
        for rank in summary["per_rank"]:
            assert expected <= rank["peak_memory"] < expected + 5e5


@pytest.mark.parametrize("overlap", ["on", "off"])
def test_panels_travel_during_products_only_with_overlap(device, tmp_path, overlap):
    options = {"device": device, "threads": 1, "overlap": overlap, "trace": tmp_path / "trace.json"}
    # Only more rows make a panel's product outlast its transfer, which a busy GPU draws out.
    rows, depth, columns = (4000, 2000, 500) if device == "cpu" else (262144, 8192, 2048)
    options["precision"] = "double" if device == "cpu" else "single"
    factors = [f"random:{rows}x{depth}", f"random:{depth}x{columns}"]
    succeed("matmul", *factors, *flags(options), "--dir", tmp_path / "run", ranks=2)
    assert bool(ends_during(options["trace"], "gather panel", "multiply")) == (overlap == "on")

"""What a parallel file system sees of many ranks: few long writes, stripes, and shared scans."""

import h5py
import numpy as np
import pytest

from body_files import gadget_bytes
from harness import inspect, refusal
from jobs import faulty_disk
from products import normal


def stored(product):
    if product.path.suffix == ".npy":
        return product.c
    with h5py.File(product.path) as file:
        return file["C"][:]


@pytest.mark.parametrize("output", ["product.npy", "product.h5"])
def test_a_grid_of_ranks_writes_whole_rows_at_once(multiply, output):
    """Each rank has part of 300 rows, and the disk refuses its 20th write."""
    a, b = normal(1, 600, 1), normal(2, 1, 600)
    env = faulty_disk(file="product", writes="full 20")
    product = multiply(a, b, ranks=4, grid_columns=2, output=output, method="native", env=env)
    assert (stored(product) == a * b).all()


@pytest.mark.parametrize("seed", range(6))
def test_any_grid_writes_the_same_file(multiply, seed):
    """Some ranks have no rows or no columns. The last case takes several bands on each."""
    random = np.random.default_rng(seed)
    rows, columns = (2100, 1100) if seed == 5 else (10 ** random.uniform(0, 2.7, 2)).astype(int)
    ranks, grid_columns = [(6, 3), (6, 2), (5, 5), (8, 4), (3, 3), (2, 2)][seed]
    kind = np.float32 if seed % 2 == 0 else np.float64
    a, b = normal(seed, rows, 1).astype(kind), normal(seed + 9, 1, columns).astype(kind)
    for output in ("c.npy", "c.h5"):
        grid = {"ranks": ranks, "grid_columns": grid_columns}
        assert (stored(multiply(a, b, output=output, method="native", **grid)) == a * b).all()


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("output", "rows", "layout", "is_granted", "stripes"),
    [
        ("c.h5", 4200, "1", True, "2\n"),
        ("c.npy", 4200, "1", True, "2\n"),
        ("c.npy", 4200, "1", False, ""),
        ("c.npy", 4200, "4", True, ""),
        ("c.npy", 4200, "composite", True, ""),
        ("c.npy", 4200, "foreign", True, ""),
        ("c.h5", 100, "1", True, ""),
    ],
)
def test_a_large_file_on_one_lustre_target_gets_more(
    multiply, tmp_path, output, rows, layout, is_granted, stripes
):
    log = tmp_path / "stripes"
    log.touch()
    env = {"LD_LIBRARY_PATH": faulty_disk()["LD_LIBRARY_PATH"], "LUSTRE_LAYOUT": layout}
    env |= {"LUSTRE_LOG": str(log)} if is_granted else {}
    a, b = normal(1, rows, 1), normal(2, 1, 4000)
    product = multiply(a, b, ranks=3, output=output, method="native", env=env)
    assert log.read_text() == stripes
    assert (stored(product) == a * b).all()
    product.path.unlink()


@pytest.mark.parametrize(("files", "ranks"), [(0, 1), (0, 3), (0, 8), (20, 3), (20, 8)])
def test_the_ranks_scan_a_set_of_files_between_them(tmp_path, files, ranks):
    """A file past the number that the headers give is not of the set."""
    for index in range(21 if files else 20):
        bodies = np.arange(5) + 5 * (index % 20)
        (tmp_path / f"ic.{index}").write_bytes(gadget_bytes(bodies, files=files))
    (tmp_path / "whole").write_bytes(gadget_bytes())
    found, whole = inspect(tmp_path / "ic", ranks), inspect(tmp_path / "whole")
    assert (found["bodies"], found["mass"]) == (whole["bodies"], whole["mass"])

    for index in (7, 18):
        (tmp_path / f"ic.{index}").write_bytes(gadget_bytes()[:300])
    assert "ic.7: is truncated" in refusal("inspect", tmp_path / "ic", ranks=ranks)

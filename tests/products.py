"""Runs `slabwise matmul`, and judges products."""

import json
import tempfile
from pathlib import Path

import numpy as np

from harness import flags, succeed

TYPES = {"single": np.float32, "double": np.float64}


def saved(folder, name, matrix):
    """A file's name or a recipe stays as it is."""
    if not isinstance(matrix, np.ndarray):
        return matrix
    np.save(folder / name, matrix)
    return folder / name


class Product:
    """A finished product of two arrays, files or recipes."""

    def __init__(self, parent, a, b, ranks=1, output="c.npy", env=None, **options):
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.dir, self.path = self.folder / "run", self.folder / output
        self.factors = [saved(self.folder, "a.npy", a), saved(self.folder, "b.npy", b)]
        words = flags(options | {"output": self.path, "dir": self.dir})
        self.stderr = succeed("matmul", *self.factors, *words, ranks=ranks, env=env).stderr
        self.summary = json.loads((self.dir / "summary.json").read_text())

    @property
    def c(self):
        return np.load(self.path)

    def result(self):
        """All that must not depend on how the work was cut."""
        return self.path.read_bytes(), self.summary["checksum"], self.summary["error"]


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape)


def roundings(c, a, b):
    """The largest |C - exact| / (|A| |B|), in units of the roundoff of C's type."""
    a, b = a.astype(np.longdouble), b.astype(np.longdouble)
    # Sums by halves keep a deep product's own error far below one rounding of a double.
    exact = np.array([(row * b.T).sum(axis=1) for row in a])
    wrong, size = np.abs(c - exact), np.abs(a) @ np.abs(b)
    assert not wrong[size == 0].any()
    return float((wrong / np.where(size == 0, 1, size)).max() * 2 / np.finfo(c.dtype).eps)

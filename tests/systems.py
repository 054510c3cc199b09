"""Runs `slabwise solve`, and makes systems for it."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sparse

from harness import flags, launch
from jobs import read_summary
from products import saved

METHODS = ["cg", "bicgstab", "gmres"]


class Solution:
    """A solve of arrays, files or recipes that has ended with this exit code."""

    def __init__(self, parent, a, b=None, ranks=1, code=0, output="x.npy", **options):
        folder = Path(tempfile.mkdtemp(dir=parent))
        self.dir, self.path = folder / "run", folder / output
        if sparse.issparse(a):
            scipy.io.mmwrite(folder / "a.mtx", a, precision=17)
            a = folder / "a.mtx"
        self.operands = [saved(folder, "a.npy", a)]
        self.operands += [] if b is None else [saved(folder, "b.npy", b)]
        if "initial_guess" in options:
            options["initial_guess"] = saved(folder, "guess.npy", options["initial_guess"])
        self.launch(*self.operands, output=self.path, ranks=ranks, code=code, **options)

    def launch(self, *words, ranks=1, code=0, **options):
        words += (*flags({"threads": 1} | options), "--dir", self.dir)
        result = launch("solve", *words, ranks=ranks)
        assert result.returncode == code, result.stderr
        assert result.stderr.count("slabwise: error:") == (code == 3)
        self.stderr, self.summary = result.stderr, read_summary(self.dir)
        return self

    @property
    def x(self):
        return np.load(self.path)

    @property
    def iterations(self):
        return self.summary["iterations"]

    def history(self):
        return np.loadtxt(self.dir / "diagnostics.csv", delimiter=",", skiprows=1, ndmin=2).T

    def result(self):
        """All that must not depend on how the work was cut."""
        keys = ("checksum", "iterations", "restarts", "residual", "method", "ending", "nonzeros")
        files = [self.path.read_bytes(), (self.dir / "diagnostics.csv").read_bytes()]
        return [self.summary[key] for key in keys] + files


def checked(device):
    """On the CPU, the device that finds races."""
    return "gpu" if device == "gpu" else "check"


def residual(a, x, b=None):
    b = a @ np.ones(len(x)) if b is None else b
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)


def grid(*sides, wind=0.0):
    """The Laplacian, with the first side fastest. A wind makes it unsymmetric."""
    lines = [sparse.diags([-1 - wind, 2.0, wind - 1], [-1, 0, 1], (n, n)) for n in sides]
    return sparse.csr_matrix(functools.reduce(sparse.kronsum, lines))


def irregular(seed, n, lengths=(), symmetric=True):
    """Definite, with rows of any length at scattered columns, and some of these lengths."""
    random = np.random.default_rng(seed)
    counts = np.minimum(n, random.pareto(1.2, n).astype(int))
    counts[random.choice(n, len(lengths), replace=False)] = lengths
    columns = np.concatenate([random.choice(n, count, replace=False) for count in counts])
    places = (np.repeat(np.arange(n), counts), columns)
    a = sparse.csr_matrix((random.standard_normal(len(columns)), places), (n, n))
    both = abs(a) + abs(a.T)
    diagonal = np.asarray(both.sum(axis=1)).ravel() + random.uniform(0.1, 3, n)
    return sparse.csr_matrix((a + a.T if symmetric else a) + sparse.diags(diagonal))

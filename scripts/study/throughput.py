"""What a step does in flops or bytes, whichever bounds it, to hold against the hardware's peak."""

import math
from dataclasses import dataclass

from study import Json, Options

# As the benchmarks count them. Direct summation computes each pair once, for two interactions.
DIRECT_FLOPS, PAIR_FLOPS, HERMITE_FLOPS = 13, 19, 44

BUNDLE = 8  # right-hand sides in one pass over the matrix
NONZERO_BYTES, ROW_BYTES, ELEMENT_BYTES = 12, 2, 8


@dataclass(frozen=True)
class Effort:
    """Of one step on all ranks."""

    amount: float
    unit: str  # "flops" or "bytes"
    precision: str  # of the flops
    basis: str  # for people

    def peak(self, peaks: Json) -> float:
        """From the figures of `bench peak`."""
        kind = f"{self.precision}_flops" if self.unit == "flops" else "bytes"
        return float(peaks[f"{kind}_per_second"])


def nbody_effort(summary: Json, options: Options) -> Effort | None:
    bodies, precision = summary["bodies"], options["precision"]
    if summary["integrator"] == "hermite":
        interactions = summary["body_steps"] / summary["steps"] * bodies
        basis = f"{HERMITE_FLOPS} flops for each active body and source"
        return Effort(HERMITE_FLOPS * interactions, "flops", "double", basis)
    if summary["integrator"] != "leapfrog" or "force_evaluations" in summary:
        return None
    if "pairs_per_body" in summary:
        basis = f"{PAIR_FLOPS} flops for each of the walks' pairs; sorts, trees and a mesh are free"
        return Effort(PAIR_FLOPS * summary["pairs_per_body"] * bodies, "flops", precision, basis)
    basis = f"{DIRECT_FLOPS} flops for each of N² interactions, also where bodies are massless"
    return Effort(DIRECT_FLOPS * bodies**2, "flops", precision, basis)


def matmul_effort(summary: Json, _options: Options) -> Effort:
    flops = 2 * summary["rows"] * summary["inner"] * summary["columns"] / summary["steps"]
    basis = "2 m n k flops; tensor cores and emulation can exceed the peak"
    return Effort(flops, "flops", summary["precision"], basis)


def solve_effort(summary: Json, options: Options) -> Effort | None:
    """GMRES reads its basis four times, and that is half full on average."""
    if summary["preconditioner"] == "amg":
        return None
    basis_vectors = min(summary["iterations"], int(options["gmres-restart"])) / 2
    products, passes, for_jacobi = {
        "cg": (1, 10, 2),
        "minres": (1, 22, 2),
        "bicgstab": (2, 22, 2),
        "gmres": (1, 9 + 4 * basis_vectors, 1),
    }[summary["method"]]
    passes += for_jacobi if summary["preconditioner"] in ("jacobi", "schur") else 0
    matrix = NONZERO_BYTES * summary["nonzeros"] + ROW_BYTES * summary["rows"]
    basis = f"the matrix once in each product, and {passes:g} passes over a vector; "
    basis += "a cache can exceed the peak, and so can fewer ranks than it was measured on"
    columns = summary["right_hand_sides"]
    vectors = ELEMENT_BYTES * passes * summary["rows"] * columns
    return Effort(products * matrix * math.ceil(columns / BUNDLE) + vectors, "bytes", "", basis)

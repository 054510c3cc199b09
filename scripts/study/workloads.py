"""What a study must know of each command: its size, its work, and how to make it grow."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from study import Json, Options, UsageError
from study.throughput import Effort, matmul_effort, nbody_effort, solve_effort

# A study chooses these for each run, or does without them.
OWN_OPTIONS = {
    *("dir", "resume", "overwrite", "requeueable", "trace", "json", "quiet", "overlap"),
    *("dry-run", "ranks", "traffic", "output", "snapshot-at", "snapshot-z"),
}

INPUTS = ("input", "a", "b", "initial-guess", "coordinates", "near-null", "initial-spectrum")

TREES = ("tree", "treepm")

# What `auto` came to in the first run holds for all.
PINNED = ("method", "precision", "preconditioner")


def read_count(text: str) -> int:
    """One that slabwise has accepted: 1000, 1e3, 10^3 or 1k."""
    text = text.strip().lower()
    unit = 1024 ** ("kmg".find(text[-1]) + 1)
    base, _, power = text.rstrip("kmg").partition("^")
    return round(math.pow(float(base), float(power or 1)) * int(unit))


def recipe_sizes(options: Options, name: str, kind: str) -> list[int]:
    prefix, _, sizes = options[name].partition(":")
    if prefix.lower() != kind:
        raise UsageError(f"--weak cannot make {options[name]} grow; give a {kind}: recipe")
    return [read_count(size) for size in sizes.lower().split("x")]


def recipe(kind: str, sizes: list[int]) -> str:
    return f"{kind}:{'x'.join(map(str, sizes))}"


def quick_to_transform(size: float) -> int:
    """The nearest number with no prime factor above 7."""
    powers = ([prime**n for n in range(14)] for prime in (2, 3, 5, 7))
    return min(map(math.prod, itertools.product(*powers)), key=lambda quick: abs(quick - size))


def grow_box(options: Options, factor: float) -> Options:
    """Bodies that fill their box keep their spacing. A lattice keeps its mesh in step."""
    bodies, stretch = round(int(options["n"]) * factor), factor ** (1 / 3)
    mesh = quick_to_transform(int(options["mesh"]) * stretch)
    if options["model"] == "lcdm":
        side = quick_to_transform(bodies ** (1 / 3))
        bodies, stretch = side**3, side / round(int(options["n"]) ** (1 / 3))
        mesh = round(int(options["mesh"]) * stretch)
    grown = {"n": str(bodies), "mesh": str(mesh)}
    if options["model"] in ("lcdm", "cube"):
        length, unit = re.findall(r"(.*\d)\s*(\D*)", options["box"])[0]
        grown["box"] = f"{float(length) * stretch:.12g}{unit}"
    return grown


def grow_nbody(options: Options, factor: float) -> Options:
    if "model" not in options:
        raise UsageError("--weak cannot make an --input grow; give a --model")
    if options["gravity"] == "treepm":
        return grow_box(options, factor) if factor != 1 else {}
    growth = factor if options["gravity"] == "tree" else math.sqrt(factor)
    return {"n": str(round(int(options["n"]) * growth))}


def grow_matmul(options: Options, factor: float) -> Options:
    return {
        name: recipe(
            "random",
            [round(size * factor ** (1 / 3)) for size in recipe_sizes(options, name, "random")],
        )
        for name in ("a", "b")
    }


def grow_solve(options: Options, factor: float) -> Options:
    """The grid keeps its shape, and a flat one stays flat."""
    sides = recipe_sizes(options, "a", "poisson")
    growing = [axis for axis, side in enumerate(sides) if side > 1] or [0]
    rows = math.prod(sides) * factor
    for axis in growing:
        sides[axis] = max(1, round(sides[axis] * factor ** (1 / len(growing))))
    sides[growing[-1]] = max(1, round(sides[growing[-1]] * rows / math.prod(sides)))
    grown = {"a": recipe("poisson", sides)}
    for name in {"b", "initial-guess"} & set(options):
        length, columns = recipe_sizes(options, name, "random")
        grown[name] = recipe("random", [math.prod(sides), columns if length > 1 else 1])
    return grown


def takes_multigrid(options: Options) -> bool:
    is_implied = {"block-size", "coordinates", "near-null"} & set(options)
    return options.get("preconditioner") in (("amg", "auto") if is_implied else ("amg",))


def solve_work(summary: Json) -> float:
    """With multigrid the whole solve counts, so more iterations make each worth less."""
    steps = summary["iterations"] if summary["preconditioner"] == "amg" else 1
    return float(summary["nonzeros"] / steps)


def poisson_iterations(options: Options) -> float:
    """In proportion to the root of the condition number, which has a closed form."""
    sides = recipe_sizes(options, "a", "poisson")
    least = sum(4 * math.sin(math.pi / (2 * side + 2)) ** 2 for side in sides)
    return math.sqrt((12 - least) / least)


@dataclass(frozen=True)
class Workload:
    size_key: str  # in a summary and in a plan
    work: Callable[[Json], float]  # of one step, from a summary
    grow: Callable[[Options, float], Options]  # to so many times the work of a run
    effort: Callable[[Json, Options], Effort | None]  # of one step
    fixed: Options  # so that a run writes no results, and always takes the same steps
    ends: tuple[str, ...] = ()  # options that set the number of steps,
    steps: int = 0  # and the value of the first where the command line has none
    iterations: Callable[[Options], float] = lambda _: 1  # of a grown problem, up to a factor


WORKLOADS = {
    "nbody": Workload(
        "bodies",
        lambda summary: summary["bodies"] ** (1 if summary.get("gravity") in TREES else 2),
        grow_nbody,
        nbody_effort,
        {"snapshot-every": "never"},
        ("steps", "t-end", "z-end"),
        20,
    ),
    "matmul": Workload(
        "rows",
        lambda summary: summary["rows"] * summary["inner"] * summary["columns"] / summary["steps"],
        grow_matmul,
        matmul_effort,
        {},
    ),
    "solve": Workload(
        "rows",
        solve_work,
        grow_solve,
        solve_effort,
        {"tolerance": "1e-300"},
        ("max-iterations",),
        100,
        poisson_iterations,
    ),
}


def names_in(words: list[str]) -> set[str]:
    """Of the options."""
    return {
        word.lstrip("-").partition("=")[0].lower().replace("_", "-")
        for word in words
        if word.startswith("-")
    }


def with_an_end(words: list[str]) -> list[str]:
    """The user's ARGS, with a number of steps if they give none."""
    if not words or words[0] not in WORKLOADS:
        raise UsageError(f"after -- comes a command of slabwise: {', '.join(WORKLOADS)}")
    if {"--help", "-h"} & set(words):
        raise UsageError(f"'slabwise {words[0]} --help' lists that command's options")
    workload = WORKLOADS[words[0]]
    if not workload.ends or names_in(words) & set(workload.ends):
        return words
    return [*words, f"--{workload.ends[0]}={workload.steps}"]

"""Two studies side by side, from the files that each has left in its folder."""

import csv
from dataclasses import dataclass
from pathlib import Path

from study import Json, UsageError, charts
from study.page import duration, energy, page, picture, rate, table, tag
from study.projection import contradictions, iteration_warnings
from study.sweep import read_json, write_whole

TITLE = "Two scaling studies of slabwise"

MEASURED = "size,seconds_per_step,efficiency,flops_per_second,bytes_per_second,joules_per_step"
MODELLED = "size,seconds_per_step,efficiency,iterations,error"

Rows = dict[int, dict[str, float]]


def read_rows(path: Path, columns: str) -> Rows:
    """Those figures of each rank count that has a step."""
    try:
        with path.open(encoding="utf-8") as file:
            return {
                int(row["ranks"]): {k: float(row[k]) for k in columns.split(",") if row.get(k)}
                for row in csv.DictReader(file)
                if row["seconds_per_step"]
            }
    except (KeyError, ValueError, TypeError, csv.Error) as error:
        raise UsageError(f"{path} is not as a study writes it") from error


@dataclass(frozen=True)
class Study:
    name: str
    identity: Json
    measured: Rows
    modelled: Rows

    @classmethod
    def read(cls, folder: Path) -> "Study":
        state = read_json(folder / "study.json") if folder.is_dir() else None
        if not state or "study" not in state or not (folder / "scaling.csv").exists():
            raise UsageError(f"--compare: {folder} holds no study with a report")
        model = folder / "projection.csv"
        modelled = read_rows(model, MODELLED) if model.exists() else {}
        measured = read_rows(folder / "scaling.csv", MEASURED)
        return cls(str(folder), state["study"], measured, modelled)


def figures_of(row: dict[str, float]) -> list[str]:
    return [
        f"{row['size']:,.0f}" if "size" in row else "-",
        duration(row.get("seconds_per_step")),
        f"{row['efficiency']:.0%}" if "efficiency" in row else "-",
    ]


def costs_of(row: dict[str, float]) -> list[str]:
    unit = "flops" if "flops_per_second" in row else "bytes"
    return [rate(row.get(f"{unit}_per_second"), unit), energy(row.get("joules_per_step"))]


def step_ratio(a: dict[str, float], b: dict[str, float]) -> str:
    """Only for ranks that took no turns, on problems of one size."""
    if "efficiency" not in a or "efficiency" not in b or a["size"] != b["size"]:
        return "-"
    return f"{b['seconds_per_step'] / a['seconds_per_step']:.2f}"


def side_by_side(a: Rows, b: Rows, with_costs: bool) -> str:
    names = ["size", "step", "efficiency", *(["rate", "energy"] if with_costs else [])]
    rows = []
    for ranks in sorted(a | b):
        pair = a.get(ranks, {}), b.get(ranks, {})
        cells = [figures_of(row) + (costs_of(row) if with_costs else []) for row in pair]
        rows.append([f"{ranks:,}", *cells[0], *cells[1], step_ratio(*pair)])
    headings = [f"{letter}: {name}" for letter in "AB" for name in names]
    return table(["Ranks", *headings, "B's step over A's"], rows)


def differences(a: Study, b: Study) -> list[str]:
    rows = [
        [key, *(str(study.identity.get(key) or "-") for study in (a, b))]
        for key in a.identity | b.identity
        if a.identity.get(key) != b.identity.get(key)
    ]
    if not rows:
        return [tag("p", "Both have the same program and options.")]
    return [table(["What differs", "A", "B"], rows)]


def doubts(modelled: Rows) -> list[str]:
    """What the study's own report says against its model."""
    if not modelled:
        return []
    errors = {ranks: row["error"] for ranks, row in modelled.items() if "error" in row}
    said = contradictions(errors) if errors else ["No point on several ranks checks the model."]
    most = max(modelled)
    last = modelled[most]
    return said + iteration_warnings(most, last.get("iterations", 1), last.get("efficiency", 0))


def render(a: Study, b: Study) -> str:
    body = [tag("pre", f"A: {a.name}\nB: {b.name}"), *differences(a, b)]
    body.append(picture(charts.draw_comparison([(s.measured, s.modelled) for s in (a, b)])))
    body += [tag("h2", "Measured"), side_by_side(a.measured, b.measured, with_costs=True)]
    if a.modelled or b.modelled:
        body.append(tag("h2", "Modelled, not measured"))
        for letter, study in (("A", a), ("B", b)):
            body += [tag("p", f"{letter}: {text}", "warning") for text in doubts(study.modelled)]
        body.append(side_by_side(a.modelled, b.modelled, with_costs=False))
    return page(TITLE, body)


def compare(first: Path, second: Path, folder: Path) -> Path:
    """Returns the page that it wrote."""
    text = render(Study.read(first), Study.read(second))
    path = folder / "comparison.html"
    if path.exists() and tag("title", TITLE) not in path.read_text(errors="replace"):
        raise UsageError(f"{path} is in the way; choose another --dir")
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(path, text)
    return path

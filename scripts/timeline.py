"""Draws one step of a --trace: the streams of the first few ranks, side by side."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch

MOST_RANKS = 4
WARM_UP = 2
KERNEL_COLOURS = ("#2f6db3", "#7fb2e5", "#3d9a78", "#a3d5b8", "#7a67b5", "#c3b8e6")
OTHER_COLOURS = {
    "other kernels": "#8c8c8c",
    "transfer": "#e8a33d",
    "reduction": "#8a5a14",
    "exposed wait": "#d6403a",
}


@dataclass(frozen=True)
class Span:
    rank: int
    kind: str
    name: str
    start: float  # milliseconds
    end: float

    @property
    def steps(self) -> int:
        """Of a span named "step 7" or "steps 7 to 9"."""
        numbers = [int(number) for number in re.findall(r"\d+", self.name)]
        return numbers[-1] - numbers[0] + 1

    @property
    def label(self) -> str:
        if self.kind == "communication":
            return "reduction" if self.name == "all-reduce" else "transfer"
        return "exposed wait" if self.kind == "exposed" else self.name


def read_spans(path: Path) -> list[Span]:
    events = json.loads(path.read_text())["traceEvents"]
    return [
        Span(e["pid"], e["cat"], e["name"], e["ts"] / 1e3, (e["ts"] + e["dur"]) / 1e3)
        for e in events
        if e["ph"] == "X" and e["pid"] < MOST_RANKS
    ]


def typical_step(spans: list[Span]) -> tuple[float, float] | None:
    """The start and the end of the median step, leaving out the warm-up and the last."""
    laps = [span for span in spans if span.kind == "step" and span.rank == 0]
    laps = laps[WARM_UP:-1] or laps[1:] or laps
    if not laps:
        return None
    lap = sorted(laps, key=lambda span: (span.end - span.start) / span.steps)[len(laps) // 2]
    starts = sorted(
        span.start
        for span in spans
        if span.kind == "compute" and span.rank == 0 and lap.start <= span.start < lap.end
    )
    each = len(starts) // lap.steps
    if lap.steps == 1 or each == 0:
        return lap.start, lap.start + (lap.end - lap.start) / lap.steps
    middle = (lap.steps - 1) // 2
    return starts[middle * each], starts[(middle + 1) * each]


def draw_step(path: Path) -> Figure | None:
    """None if the trace holds no step."""
    spans = read_spans(path)
    window = typical_step(spans)
    if window is None:
        return None
    start, end = window
    shown = [
        span
        for span in spans
        if span.kind in ("compute", "exposed", "communication")
        and span.end > start
        and span.start < end
    ]
    seconds: dict[str, float] = {}
    for span in shown:
        if span.kind == "compute":
            seconds[span.name] = seconds.get(span.name, 0) + span.end - span.start
    kernels = sorted(seconds, key=lambda name: -seconds[name])
    colours = dict(zip(kernels, KERNEL_COLOURS, strict=False)) | OTHER_COLOURS
    labels = [span.label if span.label in colours else "other kernels" for span in shown]

    ranks = 1 + max(span.rank for span in spans)
    figure = Figure(figsize=(9, 1.5 + 0.85 * ranks), layout="constrained")
    panel = figure.subplots()
    for span, label in zip(shown, labels, strict=True):
        lane = 2.5 * span.rank + (span.kind == "communication")
        panel.broken_barh(
            [(span.start - start, span.end - span.start)],
            (lane - 0.4, 0.8),
            color=colours[label],
            linewidth=0,
        )
    panel.set_yticks(
        [2.5 * rank + lane for rank in range(ranks) for lane in (0, 1)],
        [f"rank {rank}: {lane}" for rank in range(ranks) for lane in ("compute", "exchange")],
    )
    panel.set(xlim=(0, end - start), ylim=(2.5 * ranks - 0.8, -0.7), xlabel="time in the step [ms]")
    figure.legend(
        handles=[
            Patch(color=colour, label=name) for name, colour in colours.items() if name in labels
        ],
        loc="outside lower center",
        ncols=6,
        frameon=False,
    )
    return figure

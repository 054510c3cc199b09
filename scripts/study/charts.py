"""The report's pictures."""

from dataclasses import astuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from study.points import Results
from study.projection import Projection

MEASURED = "#2f6db3"
MODELLED = "#7a67b5"
COMPARED = {"A": MEASURED, "B": "#d9822b"}
PARTS = {  # in the order of the fields of Parts
    "compute": MEASURED,
    "exposed communication": "#d6403a",
    "imbalance": "#e8a33d",
    "host, between kernels": "#b5b5b5",
    "I/O": "#3d9a78",
}


def scaling_panels(ranks: list[int]) -> tuple[Figure, Axes, Axes]:
    """For speed-up and for efficiency, with their ideals."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    speedup, efficiency = figure.subplots(1, 2)
    ideal = [count / ranks[0] for count in ranks]
    speedup.plot(ranks, ideal, ":", color="black", label="ideal")
    efficiency.plot(ranks, [1] * len(ranks), ":", color="black")
    speedup.set_yscale("log", base=2)
    speedup.yaxis.set_major_formatter("{x:g}")
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    for panel, name in ((speedup, "speed-up"), (efficiency, "efficiency")):
        panel.set_xscale("log", base=2)
        panel.set_xticks(ranks, [str(count) for count in ranks], fontsize=8)
        panel.set(xlabel="ranks", ylabel=name)
        panel.grid(alpha=0.3)
    return figure, speedup, efficiency


def draw_measured(results: Results, speedup: Axes, efficiency: Axes, style: str) -> None:
    """Bars span the slowest and the fastest repeat."""
    ranks = [point.ranks for point in results.fair]
    for panel in (speedup, efficiency):
        middle, below, above = [], [], []
        for point in results.fair:
            unit = 1 if panel is speedup else ranks[0] / point.ranks
            low, usual, high = (
                unit * (results.speedup(point, seconds) or 0)
                for seconds in (point.times[-1], point.seconds, point.times[0])
            )
            middle.append(usual)
            below.append(usual - low)
            above.append(high - usual)
        panel.errorbar(
            ranks, middle, [below, above], fmt=style, color=MEASURED, capsize=3, label="measured"
        )
    speedup.legend()
    efficiency.set_ylim(bottom=0)


def draw_scaling(results: Results) -> Figure:
    figure, speedup, efficiency = scaling_panels([point.ranks for point in results.fair])
    draw_measured(results, speedup, efficiency, "o-")
    if results.gpu_shares:
        processor = results.fair[0].summary["per_rank"][0]["processor"]
        figure.suptitle(f"Shares of one {processor}, not separate GPUs", parse_math=False)
        for panel in (speedup, efficiency):
            panel.set_xlabel(f"ranks, each on 1/{results.gpu_shares} of the GPU")
    return figure


def draw_projection(results: Results, projection: Projection) -> Figure:
    ranks = [forecast.ranks for forecast in projection.forecasts]
    shares = [projection.efficiency(forecast) for forecast in projection.forecasts]
    first = projection.baseline.ranks
    figure, speedup, efficiency = scaling_panels(sorted({first, *ranks}))
    gains = [share * count / first for share, count in zip(shares, ranks, strict=True)]
    speedup.plot(ranks, gains, "--", color=MODELLED, label="model, not measured")
    efficiency.plot(ranks, shares, "--", color=MODELLED)
    draw_measured(results, speedup, efficiency, "o")
    return figure


def draw_comparison(studies: list[tuple[dict[int, dict[str, float]], ...]]) -> Figure:
    """Each study has its measured and its modelled figures, by ranks."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    step, efficiency = figure.subplots(1, 2)
    for (name, colour), kinds in zip(COMPARED.items(), studies, strict=True):
        for rows, style, kind in zip(kinds, ("o-", "--"), ("measured", "model"), strict=True):
            fair = {ranks: row for ranks, row in rows.items() if "efficiency" in row}
            for panel, key in ((step, "seconds_per_step"), (efficiency, "efficiency")):
                values = [row[key] for row in fair.values()]
                panel.plot([*fair], values, style, color=colour, label=f"{name}, {kind}")
    for panel, label in ((step, "seconds of a step"), (efficiency, "efficiency")):
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.set(xlabel="ranks", ylabel=label)
        panel.grid(alpha=0.3)
    step.set_yscale("log")
    step.legend()
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    efficiency.set_ylim(bottom=0)
    return figure


def draw_parts(results: Results) -> Figure:
    """Each rank count has its own scale, on which its longer step is 100%."""
    labels, bars = [], []
    for point in results.points:
        steps = {"on": point.parts} | ({"off": point.off_parts} if point.off_parts else {})
        longest = max(sum(astuple(parts)) for parts in steps.values())
        for overlap, parts in steps.items():
            label = f"{point.ranks} ranks, overlap {overlap}" if point.ranks > 1 else "1 rank"
            labels.append(
                label + (f" (sharing {point.contends_for})" if point.contends_for else "")
            )
            bars.append([seconds / longest for seconds in astuple(parts)])

    figure = Figure(figsize=(9, 1.3 + 0.32 * len(bars)), layout="constrained")
    panel = figure.subplots()
    for place, (name, colour) in enumerate(PARTS.items()):
        lefts = [sum(bar[:place]) for bar in bars]
        panel.barh(labels, [bar[place] for bar in bars], left=lefts, color=colour, label=name)
    panel.invert_yaxis()
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.set(xlim=(0, 1), xlabel="of the longer step of each rank count")
    figure.legend(loc="outside lower center", ncols=len(PARTS), frameon=False)
    return figure

"""A study's report."""

import math
from dataclasses import astuple
from pathlib import Path

from study import Json, charts, gpu_shares
from study.model import MESSAGE_SECONDS, Forecast, Link
from study.page import duration, energy, page, picture, rate, table, tag, volume
from study.points import Results
from study.projection import Projection
from timeline import MOST_RANKS, draw_step


def describe_link(link: Link) -> str:
    speed = f"{volume(link.bandwidth)}/s" if math.isfinite(link.bandwidth) else "any speed"
    return f"{speed} with {duration(link.latency) if link.latency else 'no'} latency"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' if number > 1 else ''}"


def describe_machine(summary: Json) -> str:
    ranks = summary["per_rank"]
    text = f"slabwise {summary['version']} on {', '.join(sorted({r['processor'] for r in ranks}))}"
    if summary["device"] != "gpu":
        text += f", {counted(ranks[0]['threads'], 'thread')} for each rank"
    text += f"; transport {summary['transport']}"
    return text + (f"; method {summary['method']}." if "method" in summary else ".")


def warnings(results: Results, stopped: bool) -> list[str]:
    said = ["The sweep was interrupted; the same command goes on with it."] if stopped else []
    if results.gpu_shares:
        said.append(gpu_shares.caveat(results.gpu_shares))
    for what in ("a GPU", "a core"):
        if counts := [str(point.ranks) for point in results.points if point.contends_for == what]:
            said.append(
                f"In the runs on {', '.join(counts)} ranks, ranks share {what} and take turns on "
                "it. Those runs check the results; their times say nothing about scaling."
            )
    if results.points and (link := Link.simulated(results.points[0].summary)):
        said.append(f"A simulated link of {describe_link(link)} slowed all exchanges.")
    launchers = sorted({run["launcher"] for point in results.points for run in point.runs})
    if len(launchers) > 1:
        said.append(f"The times may not compare, as the launchers differ: {'; '.join(launchers)}")
    for ranks, error in results.failures.items():
        said.append(f"A run on {counted(ranks, 'rank')} failed, with {error}")
    return [tag("p", text, "warning") for text in said]


def scaling_section(results: Results) -> list[str]:
    rows = []
    for point in results.points:
        speedup, efficiency = results.speedup(point), results.efficiency(point)
        rows.append(
            [
                *(f"{number:,}" for number in (point.ranks, point.nodes, point.size)),
                duration(point.seconds),
                f"{point.spread:.1%} of {len(point.times)}" if len(point.times) > 1 else "-",
                f"{speedup:.2f}" if speedup else f"share {point.contends_for}",
                f"{efficiency:.0%}" if efficiency else "-",
                duration(point.off_seconds),
                " ".join(point.checksums),
            ]
        )
    headings = "Ranks,Nodes,Size,Step,Spread of repeats,Speed-up,Efficiency,Overlap off,Checksum"
    return [
        tag("h2", "Speed-up and efficiency"),
        *([picture(charts.draw_scaling(results))] if len(results.fair) > 1 else []),
        table(headings.split(","), rows),
    ]


def hardware_section(results: Results) -> list[str]:
    if not results.fair:
        return []
    rows, effort = [], None
    for point in results.fair:
        effort, share = results.effort(point), results.share_of_peak(point)
        watts = point.summary["gpu_watts"]
        rows.append(
            [
                f"{point.ranks:,}",
                rate(effort.amount / point.seconds, effort.unit) if effort else "-",
                f"{share:.0%}" if share else "-",
                f"{watts:,.0f} W" if watts else "-",
                energy(point.joules),
            ]
        )
    text = f"The rate counts {effort.basis}. " if effort else ""
    if effort and results.peaks:
        loop = "a copy" if effort.unit == "bytes" else f"multiply-adds in {effort.precision}"
        text += f"A rank's peak is {rate(effort.peak(results.peaks), effort.unit)}, measured by "
        text += f"{loop} on {counted(results.fair[-1].ranks, 'rank')} at once. "
    text += "The power is that of the GPUs' whole cards, from NVML, and needs steps that last a "
    text += "second in all."
    return [
        tag("h2", "Use of the hardware"),
        tag("p", text),
        table(["Ranks", "Rate", "Of the peak", "Power", "Energy of a step"], rows),
    ]


def parts_section(results: Results) -> list[str]:
    rows = [
        [str(point.ranks), overlap if point.ranks > 1 else "-", *map(duration, astuple(parts))]
        for point in results.points
        for overlap, parts in (("on", point.parts), ("off", point.off_parts))
        if parts
    ]
    return [
        tag("h2", "Where the time went"),
        tag(
            "p",
            "The median step, split as the median run's time was, on average over the ranks. "
            "Imbalance is waiting for the rank with the most to compute. I/O is loading the input, "
            "spread over the run's steps.",
        ),
        picture(charts.draw_parts(results)),
        table(["Ranks", "Overlap", *(name[0].upper() + name[1:] for name in charts.PARTS)], rows),
    ]


def timeline_section(results: Results, traces: dict[int, Path]) -> list[str]:
    for point in results.points:
        if point.ranks in traces and (figure := draw_step(traces[point.ranks])):
            text = f"The median step of a traced run on {counted(point.ranks, 'rank')}"
            if point.ranks > MOST_RANKS:
                text += f", of which {MOST_RANKS} are shown"
            if point.contends_for:
                text += f". They share {point.contends_for}"
                text += ", so a kernel's bar includes the others' turns"
            text += ". A transfer's bar includes waiting for the other rank."
            return [tag("h2", "One step on the streams"), tag("p", text), picture(figure)]
    return []


def describe_inputs(projection: Projection) -> str:
    machine, rates = projection.model.machine, projection.model.rates
    sizes = counted(len(rates.slabs), "size")
    where = "by one rank on a problem of a slab's size" if rates.on_one_rank else "in these runs"
    return (
        f"Measured: the kernels' rate and the host's work {where}, at {sizes}. Counted by dry "
        "runs: the busiest rank's work, messages and bytes, ghosts included. Stated, not "
        f"measured: each rank's link, of {describe_link(machine.node)} up to "
        f"{machine.ranks_per_node} ranks, and of {describe_link(machine.network)} beyond; "
        f"{duration(MESSAGE_SECONDS)} for each message."
    )


def check_section(projection: Projection) -> list[str]:
    rows = [
        [
            f"{check.point.ranks:,}",
            duration(check.point.seconds),
            duration(check.seconds),
            f"{check.error():+.0%}",
            duration(check.from_one_rank),
            f"{check.error(check.from_one_rank):+.0%}" if check.from_one_rank else "-",
        ]
        for check in projection.checks
    ]
    text = (
        "The model takes a point's kernels and host from its runs with overlap off, and predicts "
        "its step with overlap on. The last columns take nothing from runs on several ranks, so "
        "they miss what those share, such as a memory's bandwidth."
    )
    headings = ["Ranks", "Measured", "Model", "Error", "From one rank alone", "Error"]
    return [
        tag("h2", "The model against the measurements"),
        tag("p", describe_inputs(projection)),
        tag("p", projection.check_verdict(), "verdict"),
        *([tag("p", text), table(headings, rows)] if rows else []),
    ]


def forecast_row(projection: Projection, forecast: Forecast) -> list[str]:
    count, efficiency = forecast.count, projection.efficiency(forecast)
    has_rate = projection.model.rates.covers(forecast.load)
    row = [
        f"{forecast.ranks:,}" + ("" if forecast.is_counted else " *") + ("" if has_rate else " †"),
        f"{count['size']:,.0f}",
        f"{count['work'] / count['mean_work']:.2f}",
        f"{count['messages']:,.0f}",
        volume(count["bytes"]),
        *map(duration, (forecast.kernels, forecast.exposed, forecast.collectives, forecast.other)),
        duration(forecast.seconds),
        f"{efficiency:.0%}",
    ]
    whole = f"{efficiency / projection.iterations[forecast.ranks]:.0%}"
    return row + ([whole] if projection.iteration_warnings() else [])


def projection_section(results: Results, projection: Projection) -> list[str]:
    reference, last = projection.reference, projection.forecasts[-1]
    unit = "GPUs" if reference.summary["device"] == "gpu" else "CPU ranks"
    headings = "Ranks,Size,Work over mean,Messages,Bytes,Kernels,Exposed,Reductions,Host,Step"
    headings += ",Efficiency"
    headings += ",Of a whole solve" if projection.iteration_warnings() else ""
    notes = [f"* Extrapolated from the last two counts: {projection.remark}."]
    notes = notes if projection.remark else []
    if not all(projection.model.rates.covers(f.load) for f in projection.forecasts):
        notes.append("† No slab of this size was measured, so its rate is extrapolated.")
    return [
        tag("h2", f"Projection to {last.ranks:,} {unit}: a model"),
        tag(
            "p",
            "This is a model, not a measurement. Its kernels are scaled to those measured on "
            f"{counted(reference.ranks, 'rank')}. It assumes that the network is never congested "
            "and that no rank is ever late, so it is optimistic.",
            "warning",
        ),
        tag("p", projection.limit_verdict(), "verdict"),
        picture(charts.draw_projection(results, projection)),
        table(headings.split(","), [forecast_row(projection, f) for f in projection.forecasts]),
        *(tag("p", note) for note in notes),
    ]


def model_sections(results: Results, projection: Projection | str) -> list[str]:
    if isinstance(projection, str):
        return [tag("h2", "Projection"), tag("p", f"There is none: {projection}.")]
    if not results.gpu_shares:
        return check_section(projection) + projection_section(results, projection)
    why_none = "the kernels' rate on a share is not that of a GPU"
    return check_section(projection) + model_sections(results, why_none)


def render(
    command: str,
    results: Results,
    traces: dict[int, Path],
    projection: Projection | str,
    stopped: bool,
) -> str:
    title = f"{'Weak' if results.weak else 'Strong'} scaling of slabwise"
    title += " on shares of one GPU" if results.gpu_shares else ""
    body = [tag("pre", command)]
    body += [tag("p", describe_machine(point.summary)) for point in results.points[-1:]]
    body += warnings(results, stopped)
    if not isinstance(projection, str):
        doubts = projection.contradictions() + projection.iteration_warnings()
        body += [tag("p", text, "warning") for text in doubts]
    body += [
        tag("p", text, "verdict") for text in (results.limit_verdict(), results.checksum_verdict())
    ]
    if results.points:
        body += scaling_section(results) + hardware_section(results) + parts_section(results)
        body += timeline_section(results, traces) + model_sections(results, projection)
    return page(title, body)

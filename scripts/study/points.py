"""What the runs of each rank count come to, and the verdicts on them."""

import csv
import io
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from study import Json, Options
from study.throughput import Effort
from study.workloads import Workload

GOOD_EFFICIENCY = 0.9


@dataclass(frozen=True)
class Parts:
    """Seconds of a step, as the mean of the ranks."""

    compute: float
    exposed: float
    imbalance: float
    other: float
    io: float

    @classmethod
    def of(cls, summary: Json, step: float) -> "Parts":
        """In the run's proportions. A rank that waits for a busier one does so in an exchange."""
        ranks = [rank["steady"] for rank in summary["per_rank"]]
        steps = ranks[0]["steps"]
        compute, waits, wall = (
            statistics.fmean(rank[key] for rank in ranks) / steps
            for key in ("compute", "exposed", "seconds")
        )
        imbalance = min(waits, max(rank["compute"] for rank in ranks) / steps - compute)
        io = summary["seconds"]["io"] / summary["steps"]
        parts = (compute, waits - imbalance, imbalance, max(0, wall - compute - waits))
        compute, exposed, imbalance, other = (step * part / sum(parts) for part in parts)
        return cls(compute, exposed, imbalance, other, io)


def step_seconds(summary: Json) -> float:
    return float(summary["seconds"]["per_step"])


def median_run(summaries: list[Json]) -> Json:
    return sorted(summaries, key=step_seconds)[(len(summaries) - 1) // 2]


class Point:
    """A rank count with at least one run with overlap on."""

    def __init__(
        self, workload: Workload, on: list[Json], off: list[Json], on_shares: bool = False
    ) -> None:
        self.workload, self.on_shares = workload, on_shares
        self.off, self.runs = off, on + off
        self.summary = median_run(on)
        self.ranks: int = self.summary["ranks"]
        self.nodes: int = self.summary["nodes"]
        self.size: int = self.summary[workload.size_key]
        self.work = workload.work(self.summary)
        self.times = sorted(map(step_seconds, on))
        self.seconds = statistics.median(self.times)
        self.spread = (self.times[-1] - self.times[0]) / self.seconds
        self.off_seconds = statistics.median(map(step_seconds, off)) if off else None
        self.parts = Parts.of(self.summary, self.seconds)
        self.off_parts = Parts.of(median_run(off), self.off_seconds) if self.off_seconds else None
        self.exposed: float = max(
            rank["steady"]["exposed"] / rank["steady"]["steps"] for rank in self.summary["per_rank"]
        )
        self.shared_gpu = any(summary["shared_gpu"] for summary in on)
        self.shared_cores = any(summary["shared_cores"] for summary in on)
        self.checksums = sorted({str(summary["checksum"]) for summary in self.runs})

    @property
    def unhidden_parts(self) -> Parts:
        """With no transfer beside the kernels."""
        return self.off_parts or self.parts

    @property
    def joules(self) -> float | None:
        """Of a step."""
        watts = self.summary["gpu_watts"]
        return watts * self.seconds if watts else None

    @property
    def contends_for(self) -> str | None:
        if self.shared_gpu and not self.on_shares:
            return "a GPU"
        return "a core" if self.shared_cores else None


class Results:
    def __init__(
        self,
        points: list[Point],
        failures: dict[int, str],
        weak: bool,
        gpu_shares: int | None = None,
        options: Options | None = None,
        peaks: Json | None = None,
    ) -> None:
        """`peaks` are those of one rank."""
        self.options, self.peaks = options or {}, peaks
        self.points, self.failures, self.weak = points, failures, weak
        self.gpu_shares = gpu_shares
        self.fair = [point for point in points if not point.contends_for]

    def speedup(self, point: Point, seconds: float | None = None) -> float | None:
        """Work done in a second, over that of the smallest point. None where ranks take turns."""
        if point.contends_for:
            return None
        base = self.fair[0]
        return point.work / (seconds or point.seconds) / (base.work / base.seconds)

    def efficiency(self, point: Point) -> float | None:
        speedup = self.speedup(point)
        return speedup and speedup * self.fair[0].ranks / point.ranks

    def effort(self, point: Point) -> Effort | None:
        return None if point.contends_for else point.workload.effort(point.summary, self.options)

    def share_of_peak(self, point: Point) -> float | None:
        effort = self.effort(point)
        if not effort or not self.peaks:
            return None
        return effort.amount / point.seconds / (point.ranks * effort.peak(self.peaks))

    def checksums_agree(self) -> bool:
        if self.weak:
            return all(len(point.checksums) == 1 for point in self.points)
        return len({checksum for point in self.points for checksum in point.checksums}) <= 1

    def checksum_verdict(self) -> str:
        if not self.checksums_agree():
            return "The checksums DISAGREE: runs that should give the same bits did not."
        compared = [point for point in self.points if len(point.runs) > 1 or not self.weak]
        runs = sum(len(point.runs) for point in compared)
        if runs < 2:
            return "No problem ran twice, so there are no checksums to compare."
        which = f"{runs} runs, with a rank count of {', '.join(str(p.ranks) for p in compared)}"
        if any(point.off for point in compared):
            which += ", and overlap on or off"
        if self.weak:
            return (
                f"The checksums agree within each size, in {which}. The sizes differ, so rank "
                "counts cannot be compared."
            )
        return f"The checksums agree in all {which}."

    def limit_verdict(self) -> str:
        if len(self.fair) < 2:
            shared = [point.contends_for for point in self.points if point.contends_for]
            why = f"ranks share {shared[0]}" if shared else "fewer than two rank counts ran"
            return f"This study does not measure scaling: {why}."
        base, last = self.fair[0], self.fair[-1]
        load = (last.work / last.ranks) / (base.work / base.ranks)
        causes: dict[str, Callable[[Parts], float]] = {
            "kernels that do less work in a second": lambda parts: parts.compute,
            "communication that is not hidden": lambda parts: parts.exposed,
            "imbalance between the ranks": lambda parts: parts.imbalance,
            "the host's work between kernels": lambda parts: parts.other,
        }
        losses = {name: part(last.parts) - load * part(base.parts) for name, part in causes.items()}
        cause = max(losses, key=lambda name: losses[name])
        share = losses[cause] / last.seconds
        efficiency = self.efficiency(last) or 0
        unit = "shares of one GPU" if self.gpu_shares else "ranks"
        opening = f"On {last.ranks} {unit} the efficiency is {efficiency:.0%}"
        if efficiency >= GOOD_EFFICIENCY or share <= 0:
            return f"{opening}; nothing that was measured limits the scaling much so far."
        return f"{opening}; what limits it most is {cause}, which costs {share:.0%} of a step."

    def as_csv(self) -> str:
        text = io.StringIO()
        columns = "ranks,nodes,size,seconds_per_step,spread,speedup,efficiency,exposed,shared_gpu"
        columns += ",checksum,shared_cores,error,gpu_shares"
        columns += ",flops_per_second,bytes_per_second,share_of_peak,joules_per_step"
        table = csv.DictWriter(text, columns.split(","), lineterminator="\n")
        rows: dict[int, Json] = {ranks: {"error": error} for ranks, error in self.failures.items()}
        for point in self.points:
            measures = {
                "seconds_per_step": point.seconds,
                "spread": point.spread if len(point.times) > 1 else None,
                "speedup": self.speedup(point),
                "efficiency": self.efficiency(point),
                "exposed": point.exposed,
                "share_of_peak": self.share_of_peak(point),
                "joules_per_step": point.joules,
            }
            if effort := self.effort(point):
                measures[f"{effort.unit}_per_second"] = effort.amount / point.seconds
            rows.setdefault(point.ranks, {}).update(
                {name: f"{value:.6g}" for name, value in measures.items() if value is not None},
                nodes=point.nodes,
                size=point.size,
                gpu_shares=self.gpu_shares,
                shared_gpu=str(point.shared_gpu).lower(),
                shared_cores=str(point.shared_cores).lower(),
                checksum=" ".join(point.checksums),
            )
        table.writeheader()
        table.writerows({"ranks": ranks} | rows[ranks] for ranks in sorted(rows))
        return text.getvalue()

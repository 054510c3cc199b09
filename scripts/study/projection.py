"""The model's figures for a study: held against the measured points, and carried beyond them."""

import csv
import io
from dataclasses import dataclass

from study.model import Forecast, Model
from study.points import Point

POOR_EFFICIENCY = 0.7
TOLERANCE = 0.15  # of a measured step; the model contradicts a point that it misses by more
NOTABLE_GROWTH = 1.1  # of a solve's iterations


def contradictions(errors: dict[int, float]) -> list[str]:
    """From the model's error at each measured rank count."""
    return [
        f"The model CONTRADICTS the measurement on {ranks:,} ranks: its step is {abs(error):.0%} "
        f"{'longer' if error > 0 else 'shorter'}. Do not rely on it: the stated links may not be "
        "this machine's, or other work may have disturbed the runs."
        for ranks, error in errors.items()
        if abs(error) > TOLERANCE
    ]


def iteration_warnings(ranks: int, growth: float, efficiency: float) -> list[str]:
    if growth < NOTABLE_GROWTH:
        return []
    return [
        "These efficiencies are those of one iteration. Without multigrid, a larger grid needs "
        "more iterations: "
        f"on {ranks:,} ranks about {growth:.3g} times as many, so the efficiency of a whole solve "
        f"is about {efficiency / growth:.0%}."
    ]


@dataclass(frozen=True)
class Check:
    """The modelled steps of a measured point."""

    point: Point
    seconds: float
    from_one_rank: float | None  # with nothing taken from runs on several

    def error(self, seconds: float | None = None) -> float:
        return (seconds or self.seconds) / self.point.seconds - 1


class Projection:
    def __init__(
        self,
        model: Model,
        points: list[Point],
        iterations: dict[int, float],
        remark: str = "",
    ) -> None:
        """`iterations` has all rank counts to model, and the growth of a solve's iterations there.
        `remark` says why the dry runs end early, if they do."""
        self.model, self.iterations, self.remark = model, iterations, remark
        self.baseline, self.reference = points[0], points[-1]
        measured = {point.ranks: point for point in points}
        self.forecasts = [
            model.forecast(ranks, measured.get(ranks, self.reference))
            for ranks in sorted(iterations)
        ]
        self.checks = [self.check(point) for point in points if point.ranks > 1 and point.off]

    def check(self, point: Point) -> Check:
        alone = self.model.forecast(point.ranks, None).seconds
        seconds = self.model.forecast(point.ranks, point).seconds
        return Check(point, seconds, alone if self.model.rates.on_one_rank else None)

    @property
    def goes_beyond(self) -> bool:
        return self.forecasts[-1].ranks > self.reference.ranks

    def efficiency(self, forecast: Forecast) -> float:
        return forecast.load * self.baseline.seconds / forecast.seconds

    def contradictions(self) -> list[str]:
        return contradictions({check.point.ranks: check.error() for check in self.checks})

    def check_verdict(self) -> str:
        if not self.checks:
            return "No point on several ranks checks the model."
        errors = ", ".join(f"{check.error():+.0%} on {check.point.ranks}" for check in self.checks)
        word = "not within" if self.contradictions() else "within"
        return f"The model is {word} {TOLERANCE:.0%} of every measured step: {errors} ranks."

    def iteration_warnings(self) -> list[str]:
        last = self.forecasts[-1]
        return iteration_warnings(last.ranks, self.iterations[last.ranks], self.efficiency(last))

    def main_loss(self, forecast: Forecast) -> str:
        even = self.model.rates.kernels(forecast.load)
        busiest = self.model.busiest(forecast.count)
        ideal = forecast.load * self.baseline.parts.compute
        losses = {
            "the kernels' lower rate on smaller slabs": even - ideal,
            "uneven or empty slabs": busiest - even,
            "kernels that are slower on several ranks, as measured": forecast.kernels - busiest,
            "transfers that outlast the kernels beside them": forecast.exposed,
            "the latency of reductions": forecast.collectives,
            "the host's work between kernels": forecast.other,
        }
        return max(losses, key=lambda name: losses[name])

    def limit_verdict(self) -> str:
        last = self.forecasts[-1]
        opening = f"By the model, the efficiency is {self.efficiency(last):.0%} on {last.ranks:,}"
        for forecast in self.forecasts:
            if self.efficiency(forecast) < POOR_EFFICIENCY:
                return (
                    f"{opening} ranks. It falls under {POOR_EFFICIENCY:.0%} at {forecast.ranks:,} "
                    f"ranks, mostly through {self.main_loss(forecast)}."
                )
        return f"{opening} ranks, and stays above {POOR_EFFICIENCY:.0%} all the way."

    def verdicts(self) -> list[str]:
        beyond = [self.limit_verdict()] if self.goes_beyond else []
        return [self.check_verdict(), *self.contradictions(), *beyond, *self.iteration_warnings()]

    def as_csv(self) -> str:
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        columns = "ranks,size,seconds_per_step,efficiency,iterations,error,error_from_one_rank"
        table.writerow(columns.split(","))
        checks = {check.point.ranks: check for check in self.checks}
        for forecast in self.forecasts:
            check = checks.get(forecast.ranks)
            figures = (
                forecast.seconds,
                self.efficiency(forecast),
                self.iterations[forecast.ranks],
                check.error() if check else None,
                check.error(check.from_one_rank) if check and check.from_one_rank else None,
            )
            cells = ("" if figure is None else f"{figure:.6g}" for figure in figures)
            table.writerow([forecast.ranks, round(forecast.count["size"]), *cells])
        return text.getvalue()

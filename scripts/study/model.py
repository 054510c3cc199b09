"""A projection to many ranks, from one measured point and the counts of dry runs."""

import math
from dataclasses import dataclass

from study import Json
from study.points import Point

MESSAGE_SECONDS = 1e-6  # to post one; those of an exchange then travel together
POOR_EFFICIENCY = 0.7


@dataclass(frozen=True)
class Link:
    bandwidth: float  # bytes a second, for each rank, in each direction
    latency: float  # seconds


@dataclass(frozen=True)
class Machine:
    ranks_per_node: int
    node: Link
    network: Link


@dataclass(frozen=True)
class Forecast:
    """Seconds of one step."""

    ranks: int
    count: Json
    is_counted: bool
    kernels: float
    exposed: float
    collectives: float
    other: float

    @property
    def seconds(self) -> float:
        return self.kernels + self.exposed + self.collectives + self.other


def rank_counts(first: int, most: int) -> list[int]:
    """The first, and the powers of two above it."""
    return [first, *(2**k for k in range(most.bit_length()) if 2**k > first)]


def extrapolate(counts: dict[int, Json], ranks: int) -> Json:
    """Each count goes on as the power of the ranks that the last two give."""
    low, high = sorted(counts)[-2:]
    power = math.log(ranks / high) / math.log(high / low)
    return {
        key: value * (value / counts[low][key]) ** power if counts[low][key] else value
        for key, value in counts[high].items()
    }


class Model:
    def __init__(self, machine: Machine, reference: Point, counts: dict[int, Json]) -> None:
        self.machine, self.reference, self.counts = machine, reference, counts
        count, parts = counts[reference.ranks], reference.parts
        self.rate = count["mean_work"] / parts.compute
        counted_imbalance = count["work"] / count["mean_work"]
        self.further_imbalance = max(1, (1 + parts.imbalance / parts.compute) / counted_imbalance)

    def forecast(self, ranks: int) -> Forecast:
        count = self.counts.get(ranks) or extrapolate(self.counts, ranks)
        link = self.machine.node if ranks <= self.machine.ranks_per_node else self.machine.network
        transfers = count["exchanges"] * link.latency + count["messages"] * MESSAGE_SECONDS
        transfers += count["bytes"] / link.bandwidth
        return Forecast(
            ranks,
            count,
            ranks in self.counts,
            kernels=count["work"] / self.rate * self.further_imbalance,
            exposed=max(0, transfers - count["covering_work"] / self.rate),
            collectives=count["collectives"] * math.ceil(math.log2(ranks)) * link.latency,
            other=self.reference.parts.other,
        )


@dataclass(frozen=True)
class Projection:
    model: Model
    forecasts: list[Forecast]  # from the model's reference on
    baseline: Point
    remark: str  # why the counts end early, if they do

    def load(self, forecast: Forecast) -> float:
        """A rank's work, over that in the baseline."""
        first = self.model.counts[self.baseline.ranks]
        return float(forecast.count["mean_work"] / first["mean_work"])

    def efficiency(self, forecast: Forecast) -> float:
        return self.load(forecast) * self.baseline.seconds / forecast.seconds

    def limit_verdict(self) -> str:
        for forecast in self.forecasts:
            if self.efficiency(forecast) < POOR_EFFICIENCY:
                even = forecast.count["mean_work"] / self.model.rate
                ideal = self.load(forecast) * self.baseline.parts.compute
                losses = {
                    "the kernels' lower rate, as measured": even - ideal,
                    "uneven or empty slabs": forecast.kernels - even,
                    "transfers that outlast the kernels beside them": forecast.exposed,
                    "the latency of reductions": forecast.collectives,
                    "the host's work between kernels": forecast.other,
                }
                return (
                    f"By the model, the efficiency falls under {POOR_EFFICIENCY:.0%} at "
                    f"{forecast.ranks:,} ranks, mostly through "
                    f"{max(losses, key=lambda name: losses[name])}."
                )
        return f"By the model, the efficiency stays above {POOR_EFFICIENCY:.0%} all the way."

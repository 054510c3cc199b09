"""A model of a step on any number of ranks, from measured rates and the counts of dry runs."""

import math
from dataclasses import dataclass

from study import Json
from study.points import Point
from study.rates import Rates

MESSAGE_SECONDS = 1e-6  # to post one; those of an exchange then travel together


@dataclass(frozen=True)
class Link:
    bandwidth: float  # bytes a second, for each rank, in each direction
    latency: float  # seconds

    @classmethod
    def simulated(cls, summary: Json) -> "Link | None":
        link = summary["simulated_link"]
        return cls(link["bandwidth"] or math.inf, link["latency"]) if link else None

    def slowed_to(self, other: "Link | None") -> "Link":
        other = other or self
        return Link(min(self.bandwidth, other.bandwidth), max(self.latency, other.latency))

    def seconds(self, rounds: float, volume: float) -> float:
        return rounds * self.latency + volume / self.bandwidth


@dataclass(frozen=True)
class Machine:
    ranks_per_node: int
    node: Link
    network: Link

    def transfers(self, ranks: int, count: Json) -> float:
        link = self.node if ranks <= self.ranks_per_node else self.network
        posting = float(count["messages"]) * MESSAGE_SECONDS
        return posting + link.seconds(count["exchanges"], count["bytes"])

    def collectives(self, ranks: int, count: Json) -> float:
        """By recursive doubling: among a node's ranks, and then among the nodes."""
        groups = {"node": min(ranks, self.ranks_per_node), "network": ranks / self.ranks_per_node}
        return sum(
            math.ceil(math.log2(max(1, groups[name])))
            * link.seconds(count["collectives"], count["collective_bytes"])
            for name, link in (("node", self.node), ("network", self.network))
        )


@dataclass(frozen=True)
class Forecast:
    """Seconds of one step."""

    ranks: int
    count: Json
    is_counted: bool
    load: float  # a rank's mean work, over that in the baseline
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


@dataclass(frozen=True)
class Model:
    machine: Machine
    rates: Rates
    counts: dict[int, Json]  # from the baseline's on

    def load(self, count: Json) -> float:
        return float(count["mean_work"] / self.counts[min(self.counts)]["mean_work"])

    def busiest(self, count: Json) -> float:
        """That rank's kernels, at the rate of the slab's size."""
        excess = float(count["work"] + count["halo_work"]) / float(count["mean_work"])
        return excess * self.rates.kernels(self.load(count))

    def host(self, count: Json) -> float:
        return self.rates.nearest(self.load(count)).host

    def forecast(self, ranks: int, reference: Point | None) -> Forecast:
        """A reference shows what several ranks add to the kernels and to the host's work."""
        count = self.counts.get(ranks) or extrapolate(self.counts, ranks)
        kernels, other = self.busiest(count), self.host(count)
        if reference:
            parts, there = reference.unhidden_parts, self.counts[reference.ranks]
            kernels *= (parts.compute + parts.imbalance) / self.busiest(there)
            other = max(0, other + parts.other - self.host(there))
        covering = kernels * count["covering_work"] / (count["work"] + count["halo_work"])
        return Forecast(
            ranks,
            count,
            ranks in self.counts,
            self.load(count),
            kernels,
            exposed=max(0, self.machine.transfers(ranks, count) - covering),
            collectives=self.machine.collectives(ranks, count),
            other=other,
        )

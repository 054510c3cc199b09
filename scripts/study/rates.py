"""How long a step takes without communication, for a slab of any size."""

import bisect
import math
from dataclasses import dataclass

from study.points import Point

SIZE_MARGIN = 1.5  # a slab within this factor of a measured one counts as measured


@dataclass(frozen=True, order=True)
class Slab:
    """A measured one. Times are seconds of a step."""

    load: float  # its work, over that of a rank in the study's baseline
    kernels: float
    host: float

    @classmethod
    def of(cls, point: Point, baseline: Point) -> "Slab":
        load = (point.work / point.ranks) / (baseline.work / baseline.ranks)
        return cls(load, point.unhidden_parts.compute, point.unhidden_parts.other)


class Rates:
    """Between two measured slabs the kernels' time is a power of the load. Below the smallest that
    power goes on, and above the largest the rate stays."""

    def __init__(self, slabs: list[Slab], on_one_rank: bool) -> None:
        self.slabs = sorted({slab.load: slab for slab in slabs if slab.kernels > 0}.values())
        self.on_one_rank = on_one_rank  # else they are those of the study's own points

    def covers(self, load: float) -> bool:
        return self.slabs[0].load / SIZE_MARGIN <= load <= self.slabs[-1].load * SIZE_MARGIN

    def nearest(self, load: float) -> Slab:
        return min(self.slabs, key=lambda slab: abs(math.log(slab.load / load)))

    def power(self, load: float) -> float:
        above = max(1, bisect.bisect(self.slabs, load, key=lambda slab: slab.load))
        if above == len(self.slabs):
            return 1
        low, high = self.slabs[above - 1 : above + 1]
        power = math.log(high.kernels / low.kernels) / math.log(high.load / low.load)
        return power if load >= low.load and high.load > SIZE_MARGIN * low.load else clip(power)

    def kernels(self, load: float) -> float:
        slab = self.nearest(load)
        return slab.kernels * math.pow(load / slab.load, self.power(load))


def clip(power: float) -> float:
    """A smaller slab is not assumed to take longer, or to have a higher rate."""
    return min(1, max(0, power))

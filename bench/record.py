"""What a loader delivered, on a clock that runs only during its turns."""

from itertools import pairwise

import numpy as np
from loaders import END

Period = tuple[float, float]  # on the monotonic clock


class Record:
    def __init__(self, turns: list[Period], progress: str) -> None:
        self.edges = np.ravel(turns)
        self.own_edges = np.cumsum([(0, end - start) for start, end in turns])
        self.stretches: list[list[tuple[float, int]]] = []
        self.whole_runs: list[Period] = []
        for line in progress.splitlines():
            if line == END:
                self.whole_runs.append((self.stretches[-1][0][0], self.stretches[-1][-1][0]))
                continue
            moment, images = line.split()
            if images == "0":
                self.stretches.append([])
            self.stretches[-1].append((float(moment), int(images)))

    def own_time(self, moments: np.typing.ArrayLike) -> np.typing.NDArray[np.float64]:
        return np.interp(moments, self.edges, self.own_edges)

    @property
    def seconds(self) -> float:
        return float(self.own_edges[-1])

    def rate(self, period: Period) -> float | None:
        """Images a second in the timed stretches within it, or None if it has none."""
        images = seconds = 0.0
        for stretch in self.stretches:
            moments, counts = zip(*stretch, strict=True)
            times = self.own_time(moments)
            ends = self.own_time(period).clip(times[0], times[-1])
            images += np.ptp(np.interp(ends, times, counts))
            seconds += np.ptp(ends)
        return float(images / seconds) if images else None


def equal_parts(period: Period, count: int) -> list[Period]:
    return list(pairwise(np.linspace(*period, count + 1).tolist()))

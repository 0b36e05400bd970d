"""Times docgauge and a peer in turn, so that both meet the same machine."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Ratio:
    """One line of the report. Above 1, docgauge is ahead, unless `note` says otherwise."""

    work: str
    against: str
    samples: list[float]
    unit: str = "×"
    note: str = ""
    compile_seconds: float | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(
    ours: Callable[[], object], peer: Callable[[], object], repeats: int
) -> tuple[list[float], list[float], float]:
    """Our times, the peer's times, and what our warm-up took beyond a later run, which is compilation."""
    first = seconds(ours)
    peer()
    pairs = [(seconds(ours), seconds(peer)) for _ in range(repeats)]
    our_times, peer_times = ([pair[side] for pair in pairs] for side in (0, 1))
    return our_times, peer_times, max(0.0, first - statistics.median(our_times))

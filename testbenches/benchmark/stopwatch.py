"""Times a peer's work."""

import time
from collections.abc import Callable

import psutil


def cpu_seconds() -> float:
    """Of this process and those that it has started, such as a JVM."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + float(sum(sum(child.cpu_times()[:2]) for child in children))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """The seconds by the clock, and of the CPU."""
    used, started = cpu_seconds(), time.perf_counter()
    work()
    return time.perf_counter() - started, cpu_seconds() - used

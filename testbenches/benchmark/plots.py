"""Draws the page's pictures."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from benchmark.tools import ROOT


@contextmanager
def picture(name: str, height: float = 3) -> Iterator[Any]:
    """Gives the axes of `docs/NAME.svg`."""
    # A run's peak memory includes this process's, so a section that draws nothing must not pay for this import.
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "weir"})
    figure, axes = pyplot.subplots(figsize=(6, height), layout="constrained")
    yield axes
    figure.savefig(ROOT / f"docs/{name}.svg", metadata={"Date": None, "Creator": None})


def bars(name: str, unit: str, groups: Sequence[str], series: Mapping[str, Sequence[float]], scale: str) -> None:
    """In each group, a bar for each series."""
    with picture(name, height=1 + 0.16 * len(groups) * (len(series) + 1)) as axes:
        thickness = 1 / (len(series) + 1)
        for place, (label, values) in enumerate(series.items()):
            axes.barh([group + place * thickness for group in range(len(groups))], values, thickness, label=label)
        axes.set_yticks([group + 0.5 - thickness for group in range(len(groups))], groups)
        axes.set(xlabel=unit, xscale=scale)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.invert_yaxis()
        axes.grid(axis="x", alpha=0.3)
        axes.figure.legend(loc="outside upper center", ncols=len(series), frameon=False)

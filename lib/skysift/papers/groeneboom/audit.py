"""Checks of the paper's printed numbers against each other. No map is involved."""

from dataclasses import dataclass

import numpy as np

from skysift.arrays import Floats
from skysift.papers.groeneboom.published import Row, published, row_named
from skysift.papers.tables import Table


@dataclass(frozen=True, eq=False)
class Shifts:
    """α of each reduced map less that of its raw map, in per cent.

    If the two share their noise, only the assumed σ₀ separates them, whatever else is wrong with
    that noise. `predicted` is the shift that follows, and the others are the paper's.
    """

    assemblies: list[str]
    predicted: Floats
    direct: Floats
    bayesian: Floats

    @classmethod
    def from_paper(cls) -> Shifts:
        """Take the differences of the published rows."""
        paper = published()
        pairs = [(row, row_named(row.assembly, reduced=False)) for row in paper if row.reduced]
        return cls(
            [reduced.assembly for reduced, _ in pairs],
            np.array([100 * ((raw.nominal / reduced.nominal) ** 2 - 1) for reduced, raw in pairs]),
            np.array([paper[reduced].direct - paper[raw].direct for reduced, raw in pairs]),
            np.array([paper[reduced].bayesian - paper[raw].bayesian for reduced, raw in pairs]),
        )

    def table(self) -> Table:
        """Lay the shifts out by assembly."""
        lines = {
            "Predicted from σ₀": self.predicted,
            "Published, direct": self.direct,
            "Published, Bayesian": self.bayesian,
        }
        return Table(
            "Reduced minus raw α in per cent, from the paper's Table 1 (real WMAP results)",
            ["", *self.assemblies],
            [[name, *(f"{shift:.2f}" for shift in shifts)] for name, shifts in lines.items()],
        )


def rms(values: Floats) -> float:
    """Give the root mean square."""
    return float(np.sqrt(np.mean(np.square(values))))


def implied_sigma0(row: Row) -> float:
    """Give the σ₀ that follows from a row's nominal σ₀ and its published Bayesian α."""
    return row.nominal * (1 + published()[row].bayesian / 100) ** 0.5


def inconsistent_rows() -> list[Row]:
    """List the rows whose printed σ₀ is further from the implied one than rounding allows."""
    return [
        row
        for row, theirs in published().items()
        if abs(theirs.sigma0 - implied_sigma0(row)) > 2 * _rounding(row)
    ]


def _rounding(row: Row) -> float:
    """Half a unit in the last printed place of σ₀, and of α."""
    return (5e-5 if row.reduced else 5e-4) + row.nominal * 5e-5 / 2

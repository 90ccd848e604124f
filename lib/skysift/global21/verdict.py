"""The test of whether training sets are adequate, built to keep its rate of false alarms."""

from __future__ import annotations  # or help() would look for Extractor

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skysift.arrays import Floats, Ints
from skysift.global21.fit import Fit
from skysift.global21.statistics import upper_tail

if TYPE_CHECKING:
    from skysift.global21.extractor import Extractor

_SUSPECT = 0.025  # a single test this unlikely is named
_RARE_EDGE = 0.01  # sets of low rank end on their last mode more often, and rightly
_EXCESS = 0.001


@dataclass(frozen=True)
class Verdict:
    """The outcome of `Reference.judge`. For n fits each value is a sequence of n.

    Attributes
    ----------
    p_value
        The chance of a fit at least as unusual, if the training sets are adequate.
    accepted
        Whether that chance is above the significance level, and there are no `doubts`.
    suspects
        The components whose training sets need mending; none unless the chance is that low. They
        come from the mode counts of a fit without priors.
    reasons
        Why the fit was not accepted, in sentences, with any `doubts` first.
    p_values
        The single tests, under each component's name, "chi2_red" and "psi2_red".
    doubts
        Why the test cannot judge this fit, and what to check, in sentences. Normally none.
    """

    p_value: Any
    accepted: Any
    suspects: Any
    reasons: Any
    p_values: dict[str, Any]
    doubts: Any


@dataclass(frozen=True)
class Summary:
    """What the test reads from fits, one a row."""

    counts: Ints
    chi2_red: Floats
    psi2_red: Floats

    @classmethod
    def of(cls, fit: Fit) -> Summary:
        """Summarise a fit. ψ² costs as much as the rest, so it is left out if it is not tested."""
        chi2 = np.atleast_1d(fit.chi2_red)
        tested = fit.extractor.has_priors or fit.extractor.search.infer_noise
        psi2 = np.atleast_1d(fit.psi2_red) if tested else np.full(chi2.shape, np.nan)
        return cls(fit.solution.counts, chi2, psi2)

    @classmethod
    def joined(cls, parts: Sequence[Summary]) -> Summary:
        """Put several summaries end to end."""
        return cls(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))

    def take(self, rows: Ints) -> Summary:
        """Keep some of the fits."""
        return Summary(self.counts[rows], self.chi2_red[rows], self.psi2_red[rows])


class AdequacyTest:
    """Ranks a fit's most unusual statistic among the most unusual ones of the reference.

    Modes without a prior are tested by their number, with χ² breaking ties. If there are priors,
    χ² and ψ² are tested, on both sides. Ranking the smallest p-value, and not just comparing it
    with the significance level, pays for having looked at several.
    """

    def __init__(self, extractor: Extractor, reference: Summary) -> None:
        self._search = search = extractor.search
        self._names = list(extractor.components)
        self._trained = [k for k, basis in enumerate(search.bases) if not basis.component.is_fixed]
        self._counted = [k for k in self._trained if not search.priors[k]]
        # An inferred noise level leaves no χ² to test.
        self._misfit = "psi2_red" if search.infer_noise else "chi2_red"
        self._sorted = {
            name: np.sort(getattr(reference, name)) for name in ("chi2_red", "psi2_red")
        }
        self._sorted_counts = np.sort(self._tie_broken(reference), axis=0)
        smallest = np.min(list(self._single_tests(reference, members=True).values()), axis=0)
        self._sorted_surprise = np.sort(-smallest)
        edges = search.at_edge(reference.counts)
        self._edge_chance = (edges.sum(axis=0) + 1) / (len(edges) + 1)
        self._edge_is_rare = edges.mean(axis=0) < _RARE_EDGE

    def p_values(self, fits: Summary) -> tuple[Floats, dict[str, Floats]]:
        """Return each fit's overall p-value, and those of the single tests."""
        single = self._single_tests(fits)
        overall = upper_tail(self._sorted_surprise, -np.min(list(single.values()), axis=0))
        # Two failures reject a fit whatever else is true of it.
        edges = self._search.at_edge(fits.counts) & self._edge_is_rare
        overall = np.minimum(overall, np.where(edges, self._edge_chance, 1).min(axis=1))
        excess = self._misfit_tail(fits)
        overall = np.where(self._in_excess(fits), np.minimum(overall, excess), overall)
        return overall, {self._misfit: excess} | single

    def suspects(self, fits: Summary) -> list[tuple[str, ...]]:
        """Name each component with unusually many modes, or else the most unusual one."""
        if not self._counted:
            return [()] * len(fits.counts)
        tails = self._count_tails(fits)
        named = tails <= np.maximum(_SUSPECT, tails.min(axis=1, keepdims=True))
        names = np.array(self._names, dtype=object)[self._counted]
        return [tuple(names[row]) for row in named]

    def reasons(self, fits: Summary) -> list[tuple[str, ...]]:
        """Say in words what is unusual about each fit."""
        single, excess = self._single_tests(fits), self._in_excess(fits)
        edges = self._search.at_edge(fits.counts) & self._edge_is_rare
        reasons = []
        for row in range(len(edges)):
            worst = max(_SUSPECT, min(p[row] for p in single.values()))
            found = [_unusual(name) for name, p in single.items() if p[row] <= worst]
            found += [
                f"The fit uses the last mode of {self._names[k]!r}, so its bands are not reliable."
                for k in np.flatnonzero(edges[row])
            ]
            if excess[row]:
                found.append(
                    "The residuals are far from white noise of the stated level: the noise may be "
                    "wrong, or the data may hold something that no training set describes."
                )
            reasons.append(tuple(found))
        return reasons

    def _single_tests(self, fits: Summary, *, members: bool = False) -> dict[str, Floats]:
        tails = self._count_tails(fits, members=members)
        tests = {self._names[k]: tail for k, tail in zip(self._counted, tails.T, strict=True)}
        if any(self._search.priors):
            for name, ordered in self._sorted.items():
                values = getattr(fits, name)
                above = upper_tail(ordered, values, members=members)
                below = upper_tail(-ordered[::-1], -values, members=members)
                tests[name] = np.minimum(1, 2 * np.minimum(above, below))
        return tests or {self._misfit: self._misfit_tail(fits, members=members)}

    def _count_tails(self, fits: Summary, *, members: bool = False) -> Floats:
        keys = self._tie_broken(fits)
        tails = np.empty((len(keys), len(self._counted)))
        for column, k in enumerate(self._counted):
            tails[:, column] = upper_tail(self._sorted_counts[:, k], keys[:, k], members=members)
        return tails

    def _tie_broken(self, fits: Summary) -> Floats:
        """Add to each count a fraction that rises with the misfit."""
        misfit = getattr(fits, self._misfit)[:, None]
        return fits.counts + misfit / (1 + misfit)

    def _misfit_tail(self, fits: Summary, *, members: bool = False) -> Floats:
        return upper_tail(self._sorted[self._misfit], getattr(fits, self._misfit), members=members)

    def _in_excess(self, fits: Summary) -> Any:
        ordered = self._sorted[self._misfit]
        return getattr(fits, self._misfit) > ordered[int((1 - _EXCESS) * len(ordered))]


def _unusual(test: str) -> str:
    symbols = {"chi2_red": "χ²", "psi2_red": "ψ²"}
    if test in symbols:
        return f"{symbols[test]} is unlike its values for data made from the training sets."
    return f"The data need more modes of {test!r} than its training curves do."

"""How well an experiment would measure the signal, and notice a wrong training set."""

from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from skysift.arrays import Bools, Floats
from skysift.global21.extractor import Extractor
from skysift.global21.fit import Fit
from skysift.global21.minimum_assumption import NotRepeatedError, minimum_assumption
from skysift.global21.overlap import Overlap, overlap
from skysift.global21.reference import Reference

Truths = Mapping[str, Floats]
"""The true curves of some components, with one row for each trial."""


@dataclass(frozen=True)
class Trials:
    """Fits to simulated data of known truth. Each array has a value for each trial.

    Attributes
    ----------
    suspects
        The components that each verdict names; none if it accepts.
    error, half_width
        The rms over frequency of the signal's error and of its 95% band, in kelvin.
    covered
        Whether the rms of error / half-width is below 1, as the band promises.
    """

    fit: Fit
    rejected: Bools
    suspects: list[tuple[str, ...]]
    error: Floats
    half_width: Floats
    covered: Bools

    def share_naming(self, *components: str) -> float:
        """Give the share of all trials whose suspects are just these."""
        return float(np.mean([set(named) == set(components) for named in self.suspects]))

    @property
    def typical_overlap(self) -> Overlap:
        """The overlap at the mode counts that are chosen most often."""
        _, rows, times = np.unique(
            self.fit.solution.counts, axis=0, return_index=True, return_counts=True
        )
        return overlap(self.fit[int(rows[times.argmax()])])


@dataclass(frozen=True)
class Appraisal:
    """The trials of each case: with the signal's training set, and with the signal left free.

    `free_signal` is empty if the experiment does not allow the Minimum Assumption Analysis.
    """

    trained: dict[str, Trials]
    free_signal: dict[str, Trials]


def appraise(
    extractor: Extractor,
    cases: Mapping[str, Truths],
    *,
    rng: np.random.Generator,
    realisations: int = 2000,
    executor: Executor | None = None,
) -> Appraisal:
    """Observe some known truths with an extractor's noise, then fit and judge them.

    Parameters
    ----------
    cases
        The truths of each case, which may lie inside or outside the training sets. Each has
        "signal" among its components.
    realisations
        The size of each reference.
    """
    noise_rng, *reference_rngs = rng.spawn(3)
    extractors = [extractor]
    with suppress(NotRepeatedError):
        extractors.append(minimum_assumption(extractor))
    references = [
        each.reference(realisations, rng=own, executor=executor)
        for each, own in zip(extractors, reference_rngs, strict=False)
    ]
    found = Appraisal({}, {})
    for case, truths in cases.items():
        data = sum(extractor.components[name].expand(curves) for name, curves in truths.items())
        data = noise_rng.normal(data, np.nan_to_num(extractor.noise, posinf=0))
        for reference, kept in zip(references, (found.trained, found.free_signal), strict=False):
            kept[case] = run_trials(reference, data, truths["signal"])
    return found


def run_trials(reference: Reference, data: Floats, signals: Floats) -> Trials:
    """Fit and judge data vectors, one a row, whose true signals are known."""
    fit = reference.extractor.fit(data)
    verdict = reference.judge(fit)
    error = fit.mean["signal"] - signals
    half_width = reference.band(fit, "signal", 0.95)[1] - fit.mean["signal"]
    rms = [np.sqrt(np.mean(part**2, axis=1)) for part in (error, half_width, error / half_width)]
    return Trials(fit, ~verdict.accepted, verdict.suspects, rms[0], rms[1], rms[2] < 1)

"""Fits to data simulated from the training sets: the yardstick for a fit to real data."""

from __future__ import annotations  # or help() would look for Extractor

from concurrent.futures import Executor
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from skysift.arrays import Floats
from skysift.global21.doubts import coarse_rounding, poor_reference, quiet_residuals
from skysift.global21.fit import Fit
from skysift.global21.realisations import TASK_SIZE, Draws, Realisations
from skysift.global21.simulator import Simulator
from skysift.global21.verdict import AdequacyTest, Summary, Verdict
from skysift.parallel import Progress, seeded_batches

if TYPE_CHECKING:
    from skysift.global21.extractor import Extractor

CURVES_PER_MODE = 3.0
FEWEST_REALISATIONS = 100
_NARROW = 1024  # columns
_SCALE_TOLERANCE = 2.0


class TooFewCurvesError(ValueError):
    """A training set is too small for its own curves to stand in for fresh ones."""


class Reference:
    """How fits behave when the training sets are right (Section 2.4, step 1).

    `Extractor.reference` makes one.

    Attributes
    ----------
    modes
        Each component's mode count in every realisation. `mode_counts` has them as columns.
    chi2_red
        The reduced χ² of every realisation, at the noise level that was simulated.
    psi2_red
        Its ψ², or NaN where the verdict does not use it, with no priors and a known noise level.
    without_priors
        The reference of `Extractor.without_priors`, from the same realisations.
    """

    def __init__(
        self,
        extractor: Extractor,
        draws: Draws,
        noise_scale: float,
        plain: Reference | None,
        realisations: Realisations | None = None,
    ) -> None:
        self.extractor = extractor
        self.noise_scale = noise_scale
        self.without_priors = plain or self
        self.mode_counts = draws.summary.counts
        self.modes = dict(zip(extractor.components, self.mode_counts.T, strict=True))
        self.chi2_red, self.psi2_red = draws.summary.chi2_red, draws.summary.psi2_red
        self._test = AdequacyTest(extractor, draws.summary)
        self._doubts = (
            *coarse_rounding(extractor.bases, noise_scale),
            *poor_reference(self.chi2_red, self.psi2_red, extractor.search.channels.count),
        )
        self._bias = dict(draws.bias)
        self._realisations = realisations

    def judge(self, fit: Fit, significance: float = 0.05) -> Verdict:
        """Test whether the training sets are adequate for the data of a fit.

        `significance` is the chance of rejecting adequate ones.
        """
        self._check(fit)
        if not 0 < significance < 1:
            raise ValueError(f"significance must lie between 0 and 1, not {significance}.")
        if significance * len(self.chi2_red) < 2:
            raise ValueError(
                f"{len(self.chi2_red)} realisations are too few for a test at {significance:g}."
            )
        summary = Summary.of(fit)
        p_value, p_values = self._test.p_values(summary)
        suspects: list[tuple[str, ...]] = [()] * len(p_value)
        reasons = suspects.copy()
        rejected = np.flatnonzero(p_value <= significance)
        if rejected.size:
            failed = summary.take(rejected)
            plain = (
                Summary.of(fit[rejected].without_priors()) if self.extractor.has_priors else failed
            )
            named, explained = self.without_priors._test.suspects(plain), self._test.reasons(failed)
            for place, row in enumerate(rejected):
                suspects[row], reasons[row] = named[place], explained[place]
        doubts = [self._doubts] * len(p_value)
        if not (self._doubts or self.extractor.search.infer_noise):
            for quiet, doubt in quiet_residuals(summary.chi2_red, self.chi2_red).items():
                doubts[quiet] = (doubt,)
        return Verdict(
            p_value=fit.shaped(p_value),
            accepted=fit.shaped((p_value > significance) & [not found for found in doubts]),
            suspects=fit.shaped(suspects),
            reasons=fit.shaped(list(map(add, doubts, reasons, strict=True))),
            p_values={name: fit.shaped(values) for name, values in p_values.items()},
            doubts=fit.shaped(doubts),
        )

    def band(self, fit: Fit, component: str, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the lower and upper edges, in kelvin, of a calibrated band (Section 2.2.1).

        `level` is the chance that the rms over the curve of error / half-width is below 1. That
        is neither a pointwise nor a simultaneous interval, and it holds only for adequate sets.
        """
        self._check(fit)
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level}.")
        half_width = np.quantile(self.bias_statistics(component), level) * fit.std[component]
        return fit.mean[component] - half_width, fit.mean[component] + half_width

    def bias_statistics(self, component: str) -> Floats:
        """Return a component's ε (Eq. 2) in every realisation.

        A component of over 1,024 columns, such as a foreground, seldom needs a band. The first
        call for one fits the realisations again.
        """
        if component not in self.modes:
            raise ValueError(f"There is no component {component!r}, only {list(self.modes)}.")
        if component not in self._bias:
            if self._realisations is None:
                raise ValueError(
                    f"The reference was saved with bands for {list(self._bias)}, not {component!r}."
                )
            self._bias |= self._realisations.fit([self.extractor], [component])[0].bias
        return self._bias[component]

    def _check(self, fit: Fit) -> None:
        if fit.extractor.search.fingerprint != self.extractor.search.fingerprint:
            raise ValueError(
                "The fit and the reference come from extractors that differ in their training "
                "sets, noise, flags or settings. Use the reference of fit.extractor."
            )
        scale, simulated = np.median(fit.noise_scale), self.noise_scale
        if not 1 / _SCALE_TOLERANCE < scale / simulated < _SCALE_TOLERANCE:
            raise ValueError(
                f"The fit has a noise scale of {scale:.3g}, and the reference {simulated:g}. "
                "Make the reference with noise_scale=fit.noise_scale."
            )


def simulate_reference(
    extractor: Extractor,
    realisations: int,
    rng: np.random.Generator,
    noise_scale: float,
    curves_per_mode: float,
    executor: Executor | None,
    progress: Progress | None,
) -> Reference:
    """Do the work of `Extractor.reference`."""
    if realisations < FEWEST_REALISATIONS:
        raise ValueError(
            f"A reference needs {FEWEST_REALISATIONS} realisations or more, not {realisations}."
        )
    if not 0 < noise_scale < np.inf or (noise_scale != 1 and not extractor.search.infer_noise):
        raise ValueError(
            f"noise_scale must be positive, and 1 unless the extractor infers it: {noise_scale}."
        )
    _require_enough_curves(extractor, noise_scale, curves_per_mode)
    extractors = [extractor.without_priors, extractor][: 1 + extractor.has_priors]
    simulated = Realisations(
        Simulator(extractor.search.bases, noise_scale), seeded_batches(realisations, TASK_SIZE, rng)
    )
    narrow = [name for name, basis in extractor.bases.items() if basis.offset.size <= _NARROW]
    results = simulated.fit(extractors, narrow, executor, progress)
    reference = None
    for each, draws in zip(extractors, results, strict=True):
        reference = Reference(each, draws, noise_scale, reference, simulated)
    assert reference
    return reference


def _require_enough_curves(extractor: Extractor, noise_scale: float, per_mode: float) -> None:
    for name, basis in extractor.bases.items():
        curves, modes = len(basis.component.curves), basis.modes_above(noise_scale)
        if not basis.component.is_fixed and curves < per_mode * modes:
            raise TooFewCurvesError(
                f"Training set {name!r} is too small for a verdict: its {curves} curves have "
                f"{modes} modes above the noise, so it needs {np.ceil(per_mode * modes):.0f} or "
                "more. With fewer, its curves cannot stand in for fresh ones, and good data would "
                "be rejected too often. Rounded or noisy curves have spurious modes."
            )

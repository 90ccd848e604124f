"""The draws of a Gibbs run, and what they say of α and of the spectrum."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.cmb.binning import Bins
from skysift.cmb.noise_conditional import NoiseConditional

DRAWN = ("noise_scales", "amplitudes", "sources", "misfits", "sky_power")
"""The arrays of a `Chain` that have an entry for each draw."""


@dataclass(frozen=True, eq=False)
class State:
    """All that one chain needs to go on. Its next draw is a function of this alone.

    Attributes
    ----------
    iteration
        With `seed`, it seeds the next draw. It is negative during burn-in.
    values
        Each observation's α, then the point sources' C_l, then the bins' amplitudes.
    anchor
        The values at the end of burn-in, whose Wiener filter guides the later draws.
    marks
        A few sums of the maps and the spectrum, by which other inputs are refused. NaN in a state
        that was stored without them.
    """

    seed: int
    iteration: int
    values: Floats
    anchor: Floats
    marks: Floats


@dataclass(frozen=True)
class Estimate:
    """A posterior's mean and standard deviation, and how far the chain can be trusted for them.

    Attributes
    ----------
    ess
        The number of independent draws that the chain is worth.
    monte_carlo_error
        The standard error of `mean` that comes from the chain's finite length.
    r_hat
        Rank-normalised split R-hat (Vehtari et al. 2021). NaN for a single chain.
    """

    mean: float
    sd: float
    ess: float
    monte_carlo_error: float
    r_hat: float


@dataclass(frozen=True, eq=False)
class Chain:
    """Draws after burn-in. Every array of draws begins with the axes (chains, draws), as in ArviZ.

    Attributes
    ----------
    noise_scales
        α, with a last axis for the observations even if there is only one.
    amplitudes
        Each bin's multiple of `fiducial`.
    sources
        The point sources' C_l in µK², which is zero unless they are sampled.
    misfits
        β of Groeneboom Eq. 4 for each draw's sky and each observation.
    sky_power
        The sum of each draw's squared coefficients in each bin, over `fiducial`.
    fiducial
        The spectrum that was given, up to lmax, rescaled to the map's overall power.
    degrees_of_freedom
        n of Eq. 4 for each observation.
    state
        Pass it to `sample` to carry the run on.
    """

    noise_scales: Floats
    amplitudes: Floats
    sources: Floats
    misfits: Floats
    sky_power: Floats
    fiducial: Floats
    bins: Bins
    degrees_of_freedom: tuple[int, ...]
    alpha_prior_sd: float
    state: tuple[State, ...]

    @property
    def draws(self) -> int:
        """The number of draws in each chain."""
        return self.sources.shape[1]

    def followed_by(self, *later: Chain) -> Chain:
        """Join runs that each went on from the state of the one before."""
        parts = [self, *later]
        joined: Any = {
            key: np.concatenate([getattr(p, key) for p in parts], axis=1) for key in DRAWN
        }
        return replace(parts[-1], **joined)

    @property
    def alpha(self) -> Floats:
        """The noise variance over the quoted one. Several observations add a last axis."""
        return self.noise_scales[..., 0] if len(self.degrees_of_freedom) == 1 else self.noise_scales

    @cached_property
    def cl(self) -> Floats:
        """C_l in µK², without point sources, with shape (chains, draws, lmax + 1)."""
        return self.bins.per_degree(self.amplitudes, len(self.fiducial) - 1) * self.fiducial

    def moments(self, observation: int = 0) -> tuple[float, float]:
        """Give α's mean and standard deviation, by averaging P(α | s) over the skies.

        This Rao-Blackwell estimate is less noisy than the moments of the draws of α.
        """
        means, variances = self._conditional_moments[observation]
        return float(means.mean()), math.sqrt(variances.mean() + means.var())

    def estimate(self, observation: int = 0) -> Estimate:
        """Give `moments`, with how far the chain can be trusted for them."""
        means, draws = (
            self._conditional_moments[observation][0],
            self.noise_scales[..., observation],
        )
        return Estimate(
            *self.moments(observation),
            ess=float(effective_size(draws)),
            monte_carlo_error=float(means.std() / np.sqrt(effective_size(means))),
            r_hat=float(r_hat(draws)),
        )

    def density(self, alpha: Floats, observation: int = 0) -> Floats:
        """Give the Rao-Blackwell estimate of the posterior density P(α | d)."""
        total = np.zeros(np.shape(alpha))
        for conditional in self._conditionals(observation):
            total += conditional.density(np.asarray(alpha))
        return total / self.misfits[..., observation].size

    @cached_property
    def _conditional_moments(self) -> Floats:
        """The mean and the variance of each P(α | s), as (observations, 2, chains, draws)."""
        indices = range(len(self.degrees_of_freedom))
        moments = np.array([[(c.mean, c.variance) for c in self._conditionals(i)] for i in indices])
        return moments.swapaxes(1, 2).reshape(len(indices), 2, *self.misfits.shape[:2])

    def _conditionals(self, observation: int) -> Iterator[NoiseConditional]:
        count = self.degrees_of_freedom[observation]
        for misfit in self.misfits[..., observation].ravel().tolist():
            yield NoiseConditional(misfit, count, self.alpha_prior_sd)


def effective_size(draws: Floats) -> Floats:
    """Give the bulk effective sample size of draws whose first axes are (chains, draws)."""
    from arviz_stats.base import array_stats  # slow to import, and sampling does not need it

    return array_stats.ess(draws, chain_axis=0, draw_axis=1)


def r_hat(draws: Floats) -> Floats:
    """Give R-hat of draws whose first axes are (chains, draws)."""
    from arviz_stats.base import array_stats

    if len(draws) < 2:
        return np.full(draws.shape[2:], np.nan)
    return array_stats.rhat(draws, chain_axis=0, draw_axis=1)

"""The bias that a flat prior on narrow bins gives α, from the exact posterior of a full sky."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from skysift.arrays import Floats
from skysift.cmb import harmonics
from skysift.cmb.binning import Bins
from skysift.cmb.wmap import Scale
from skysift.papers.groeneboom.skies import SkyKind

_NARROW = 10
_WIDE_FROM_FRACTION = 500 / 1300
_AMPLITUDE_POINTS, _ALPHA_POINTS = 48, 41


@dataclass(frozen=True, eq=False)
class UniformSky:
    """A whole sky with even noise, where all that the data say lies in their spectrum.

    Attributes
    ----------
    snr
        The true signal over the noise at each multipole.
    spare
        The number of modes beyond lmax.
    """

    snr: Floats
    spare: int

    @classmethod
    def like(cls, kind: SkyKind) -> UniformSky:
        """Take an experiment's beam and mean depth."""
        lmax, pixels = Scale(kind.nside).lmax, 12 * kind.nside**2
        snr = kind.cl[: lmax + 1] * kind.beam[: lmax + 1] ** 2 / (kind.rms**2 * 4 * np.pi / pixels)
        return cls(snr.clip(1e-12), pixels - harmonics.size(lmax))

    def default_bins(self) -> Bins:
        """Give the library's bins and prior."""
        return Bins.of(self.snr[:, None], None, "jeffreys")

    def flat_bins(self, width: int) -> Bins:
        """Give bins of 10 up to l = 500 and of `width` beyond, with a flat prior."""
        wide_from = int(_WIDE_FROM_FRACTION * len(self.snr))
        starts = [*range(2, wide_from - 2, _NARROW), *range(wide_from, len(self.snr) - 1, width)]
        return Bins.of(self.snr[:, None], starts, "flat")

    def posterior_means(self, bins: Bins, skies: int, rng: np.random.Generator) -> Floats:
        """Give the exact posterior mean of α for simulated skies whose true α is 1."""
        modes = harmonics.multiplicity(bins.lmax)
        squares = (1 + self.snr) * rng.chisquare(modes, (skies, modes.size))
        alpha = 1 + np.sqrt(2 / self.spare) * np.linspace(-10, 5, _ALPHA_POINTS)
        log_posterior = (
            -(rng.chisquare(self.spare, (skies, 1)) / alpha + self.spare * np.log(alpha)) / 2
        )

        middles = (np.arange(_AMPLITUDE_POINTS) + 0.5) / _AMPLITUDE_POINTS
        lowest, highest = (1 - 6 * bins.error).clip(0), 1 + 9 * bins.error
        amplitudes = lowest + middles[:, None] * (highest - lowest)
        log_prior = bins.log_prior(amplitudes)
        for index, (start, stop) in enumerate(
            zip(bins.starts, [*bins.starts[1:], None], strict=True)
        ):
            variance = alpha[:, None, None] + np.outer(amplitudes[:, index], self.snr[start:stop])
            misfit = np.tensordot(squares[:, start:stop], 1 / variance, axes=(1, 2))
            volume = np.log(variance) @ modes[start:stop]
            log_posterior += logsumexp(log_prior[:, index] - (misfit + volume) / 2, axis=-1)
        masses = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        return masses @ alpha / masses.sum(axis=1)

"""Bins of the spectrum, and the prior on their amplitudes.

A bin with no detectable signal can only go up from zero, so it absorbs noise and pulls α down.
The default bins are therefore wide enough that the sky is well detected in each.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Floats, Ints
from skysift.cmb import harmonics

SpectrumPrior = Literal["jeffreys", "flat"]

_TINY = 1e-40  # keeps a bin that the beam has wiped out finite
_SINGLE_BELOW, _SINGLE_SNR, _SINGLE_SKY_FRACTION = 30, 5.0, 0.7
_LEAST_WIDTH, _DETECTION_SIGMAS = 10, 5.0


@dataclass(frozen=True, eq=False)
class Bins:
    """Ranges of multipoles in which C_l is one amplitude q times the fiducial spectrum.

    Attributes
    ----------
    starts
        The first multipole of each bin, from l = 2. The last bin runs to lmax.
    noise
        The amplitude at which a bin's signal would equal its noise. Jeffreys' prior is
        1 / (q + noise): scale-free where the signal dominates, and flat where the noise does.
    information
        The Fisher information that each multipole holds on its bin's amplitude.
    """

    starts: Ints
    noise: Floats
    information: Floats
    prior: SpectrumPrior

    @classmethod
    def of(cls, local_snr: Floats, starts: ArrayLike | None, prior: SpectrumPrior) -> Bins:
        """Describe the bins that begin at `starts`, or choose them from the signal-to-noise."""
        if prior not in ("jeffreys", "flat"):
            raise ValueError(f'The prior on C_l is "jeffreys" or "flat", not {prior!r}.')
        lmax = len(local_snr) - 1
        gain = local_snr / (1 + local_snr)
        half_modes = harmonics.multiplicity(lmax) / 2
        information = half_modes * np.mean(gain**2, axis=1)
        if starts is None:
            starts = _detectable_starts(local_snr, information)
        first = _checked_starts(starts, lmax)
        total = np.add.reduceat(information, first).clip(_TINY)
        slope = (
            np.add.reduceat(half_modes * np.mean(gain**3, axis=1), first).clip(_TINY**1.5) / total
        )
        return cls(first, 1 / slope - 1, information, prior)

    def sums(self, per_degree: ArrayLike) -> Floats:
        """Sum a function of l, on the last axis, over each bin."""
        return np.add.reduceat(np.asarray(per_degree), self.starts, axis=-1)

    def per_degree(self, amplitudes: Floats, lmax: int | None = None) -> Floats:
        """Spread amplitudes, on the last axis, over their multipoles, with 1 at l = 0 and 1."""
        degrees = np.arange((self.lmax if lmax is None else lmax) + 1)
        spread = amplitudes[..., np.searchsorted(self.starts, degrees, side="right") - 1]
        spread[..., :2] = 1
        return spread

    @property
    def lmax(self) -> int:
        """The last multipole that is sampled."""
        return len(self.information) - 1

    @cached_property
    def error(self) -> Floats:
        """The expected posterior standard deviation of each amplitude."""
        return self.sums(self.information).clip(_TINY) ** -0.5

    @cached_property
    def modes(self) -> Floats:
        """The number of coefficients in each bin."""
        return self.sums(harmonics.multiplicity(self.lmax).astype(float))

    @property
    def from_data(self) -> Floats:
        """The share of what a whole sky says of each amplitude that the data have fixed."""
        return 2 / (self.modes * self.error**2)

    @property
    def single_degrees(self) -> Ints:
        """The multipoles that have a bin to themselves."""
        return self.starts[np.diff(self.starts, append=self.lmax + 1) == 1]

    def log_prior(self, amplitudes: Floats, index: Ints | slice = slice(None)) -> Floats:
        """Give the log prior density of amplitudes of the bins at `index`, up to a constant."""
        if self.prior == "flat":
            return np.zeros_like(amplitudes)
        return -np.log1p(amplitudes / self.noise[index])


def _detectable_starts(local_snr: Floats, information: Floats) -> list[int]:
    # A large mask leaves a single multipole hard to tell from its neighbours, however strong.
    snr = local_snr.mean(axis=1) * (local_snr.any(axis=0).mean() > _SINGLE_SKY_FRACTION)
    starts, start, gathered = [], 2, 0.0
    for degree in range(2, len(snr)):
        gathered += information[degree]
        alone = degree == start and degree < _SINGLE_BELOW and snr[degree] > _SINGLE_SNR
        if alone or (degree + 1 - start >= _LEAST_WIDTH and gathered >= _DETECTION_SIGMAS**2):
            starts.append(start)
            start, gathered = degree + 1, 0.0
    return starts or [2]


def _checked_starts(starts: ArrayLike, lmax: int) -> Ints:
    first = np.atleast_1d(starts)
    whole = first.ndim == 1 and first.size > 0 and np.issubdtype(first.dtype, np.integer)
    if not (whole and first[0] == 2 and np.all(np.diff(first) > 0) and first[-1] <= lmax):
        raise ValueError(f"Bins must start at whole multipoles that rise from 2 to at most {lmax}.")
    return first

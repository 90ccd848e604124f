"""Changing the spectrum and the sky together, for multipoles where the noise dominates.

There, a sky drawn from a spectrum is mostly that spectrum's own noise, so the plain Gibbs step for
C_l hardly moves. A joint move writes the sky as m_l ŝ + p_l z, with ŝ the anchor's Wiener filter,
and holds z while it changes C_l (after Racine et al. 2016). m_l and p_l follow the mean and the
standard deviation that the sky would have if the noise were uniform. They are approximate, which
costs acceptance but not accuracy: the Metropolis test uses the exact posterior.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import harmonics
from skysift.cmb.model import Context, Point


class Proposal(Protocol):
    """A distribution of new spectra about a point."""

    def draw(self, rng: np.random.Generator) -> Point:
        """Give the point with a new spectrum, and still its old sky."""

    def log_density(self, point: Point) -> float:
        """Give the log density of proposing the spectrum of `point`."""


def joint_move(
    point: Point, context: Context, propose: Callable[[Neighbourhood], Proposal]
) -> Point:
    """Propose a spectrum, carry the sky along, and accept or reject, for one transform pair."""
    model, path = context.model, _Path(point.alpha, context)
    here = Neighbourhood(path, point)
    forward = propose(here)
    there = forward.draw(context.rng)
    variance = model.variance(there)
    there = replace(there, sky=model.sky.shifted(point.sky, here.shift(variance)))
    if context.warming_up:  # far from the peak, the test would hold back steps that lead there
        return there

    log_ratio = np.sum((point.sky.misfits - there.sky.misfits) / point.alpha) / 2
    log_ratio += here.sky_prior_change(variance).sum()
    log_ratio += np.sum(
        model.bins.log_prior(there.amplitudes) - model.bins.log_prior(point.amplitudes)
    )
    log_ratio += propose(Neighbourhood(path, there)).log_density(point) - forward.log_density(there)
    return there if -context.rng.exponential() < log_ratio else point


class _Path:
    """How the sky's mean and fluctuation scale with the spectrum, at given noise scales."""

    def __init__(self, alpha: Floats, context: Context) -> None:
        self.model, self.wiener = context.model, context.anchor.sky.modes
        self.wiener_power = harmonics.degree_sums(self.wiener**2)
        variance = self.model.variance(context.anchor)
        snr = self.model.sky.local_snr(variance, context.anchor.alpha)
        precision = self.model.sky.local_snr(np.ones_like(variance), alpha)

        # The mean lives where the data are deep, and the fluctuation where they are shallow.
        gain = snr / (1 + snr) + np.finfo(float).tiny
        self.mean_precision = np.average(precision, axis=1, weights=gain)
        self.fluctuation_precision = np.average(precision, axis=1, weights=1 / (1 + snr))
        self._anchor_precision = 1 / variance + self.mean_precision

    def scales(self, variance: Floats) -> tuple[Floats, Floats]:
        """Give m_l and p_l."""
        mean = self._anchor_precision / (1 / variance + self.mean_precision)
        return mean, (1 / variance + self.fluctuation_precision) ** -0.5


class Neighbourhood:
    """The posterior along the path through one point, from sums over each multipole.

    Each method takes a new `variance`: C_l over the fiducial, for each multipole.
    """

    def __init__(self, path: _Path, point: Point) -> None:
        self.point, self.variance, self._path = point, path.model.variance(point), path
        self._mean, self._spread = path.scales(self.variance)
        wiener = path.wiener
        self._fluctuation = point.sky.modes - harmonics.per_mode(self._mean, wiener.dtype) * wiener
        pull = np.zeros_like(wiener)
        for map_pull, scale in zip(point.sky.pulls, point.alpha.tolist(), strict=True):
            pull += map_pull / scale
        self._cross = harmonics.degree_sums(wiener * self._fluctuation)
        self._power = harmonics.degree_sums(self._fluctuation**2)
        self._pull_on_mean = harmonics.degree_sums(pull * wiener)
        self._pull_on_fluctuation = harmonics.degree_sums(pull * self._fluctuation)

    def shift(self, variance: Floats) -> Floats:
        """Give the change of the sky."""
        mean, stretch = self._scales(variance)
        wiener = self._path.wiener
        shift = harmonics.per_mode(mean - self._mean, wiener.dtype) * wiener
        shift += harmonics.per_mode(stretch - 1, wiener.dtype) * self._fluctuation
        return shift

    def sky_prior_change(self, variance: Floats) -> Floats:
        """Give each multipole's exact change in ln P(s | C_l), with the Jacobian."""
        return self._log_sky_prior(variance) - self._log_sky_prior(self.variance)

    def approximate_change(self, variance: Floats) -> Floats:
        """Add the likelihood's change: exact to first order, and diagonal in l to second."""
        path = self._path
        mean, stretch = self._scales(variance)
        rise, growth = mean - self._mean, stretch - 1
        first = rise * self._pull_on_mean + growth * self._pull_on_fluctuation
        second = path.mean_precision * rise * (rise * path.wiener_power + 2 * growth * self._cross)
        second += path.fluctuation_precision * growth**2 * self._power
        return first - second / 2 + self.sky_prior_change(variance)

    def _scales(self, variance: Floats) -> tuple[Floats, Floats]:
        mean, spread = self._path.scales(variance)
        return mean, spread / self._spread

    def _log_sky_prior(self, variance: Floats) -> Floats:
        mean, stretch = self._scales(variance)
        power = mean**2 * self._path.wiener_power + 2 * mean * stretch * self._cross
        power += stretch**2 * self._power
        modes = harmonics.multiplicity(len(variance) - 1)
        return (modes * np.log(stretch**2 / variance) - power / variance) / 2

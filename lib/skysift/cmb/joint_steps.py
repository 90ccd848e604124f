"""The two joint moves of spectrum and sky: of the noisy bins, and of the point-source term."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from skysift.arrays import Bools, Floats
from skysift.cmb import harmonics
from skysift.cmb.fluctuation import Neighbourhood, joint_move
from skysift.cmb.model import Context, Model, Point

_MOVED_BELOW = 0.56  # the data's share of a bin's information, at a signal-to-noise of 3


def rescale_fluctuation(point: Point, context: Context) -> Point:
    """Move the amplitudes of all noisy bins at once."""
    model = context.model
    sky_fraction = max(np.mean(term.depths > 0) for term in model.sky.maps)
    moved = model.bins.from_data < _MOVED_BELOW * sky_fraction
    if not moved.any():
        return point
    return joint_move(point, context, partial(_BinsProposal, model, moved))


def trade_sources(point: Point, context: Context) -> Point:
    """Move the point-source term, and lower each bin by as much as that adds to it.

    The data fix each bin's total well, so only a move that keeps the totals can go far.
    """
    model, anchor = context.model, context.anchor
    variance = model.variance(anchor)
    snr = model.sky.local_snr(variance, anchor.alpha)
    information = np.mean((snr / (1 + snr)) ** 2, axis=1) / variance**2 + np.finfo(float).tiny
    information *= harmonics.multiplicity(model.sky.lmax) / 2
    trade = model.bins.sums(information * model.sky.source_shape) / model.bins.sums(information)
    direction = model.sky.source_shape - model.bins.per_degree(trade)
    direction[:2] = 0
    expected = (information @ direction**2) ** -0.5
    return joint_move(point, context, partial(_SourcesProposal, trade, direction, expected))


@dataclass(frozen=True)
class _BoundedGaussian:
    """Independent Gaussian steps, each cut off below and above."""

    mean: Floats
    width: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def fitted(
        cls,
        change: Callable[[Floats], Floats],
        probe: Floats,
        expected: Floats,
        bounds: tuple[Floats, Floats],
    ) -> _BoundedGaussian:
        """Match a log density's slope and curvature, at no more than twice the expected width."""
        below, above = change(-probe), change(probe)
        width = np.maximum(-(below + above) / probe**2, 0.25 / expected**2) ** -0.5
        peak = (above - below) / (2 * probe) * width**2
        return cls(peak.clip(bounds[0] - 3 * width, bounds[1] + 3 * width), width, *bounds)

    def draw(self, rng: np.random.Generator) -> Floats:
        return self.mean + self.width * ndtri(rng.uniform(*self._shares()))

    def log_density(self, step: Floats) -> Floats:
        low, high = self._shares()
        return -(((step - self.mean) / self.width) ** 2) / 2 - np.log(self.width * (high - low))

    def _shares(self) -> Floats:
        return ndtr((np.array([self.lowest, self.highest]) - self.mean) / self.width)


class _BinsProposal:
    """Steps in ln(amplitude + noise), in which each bin's posterior is close to Gaussian."""

    def __init__(self, model: Model, moved: Bools, here: Neighbourhood) -> None:
        self._point, self._moved, self._bins = here.point, moved, model.bins
        bins, current = model.bins, here.point.amplitudes

        def change(step: Floats) -> Floats:
            trial = self._after(step)
            variance = model.variance(replace(here.point, amplitudes=trial))
            prior = bins.log_prior(trial) - bins.log_prior(current) + step
            return bins.sums(here.approximate_change(variance)) + prior

        to_zero = -np.log1p(current / bins.noise)
        expected = bins.error / (1 + bins.noise)
        bounds = to_zero, np.ones_like(current)  # a rise by more than e would outrun the fit
        self._steps = _BoundedGaussian.fitted(
            change, np.minimum(expected, -to_zero / 2), expected, bounds
        )

    def draw(self, rng: np.random.Generator) -> Point:
        step = np.where(self._moved, self._steps.draw(rng), 0)
        return replace(self._point, amplitudes=self._after(step))

    def log_density(self, point: Point) -> float:
        start, noise = self._point.amplitudes, self._bins.noise
        step = np.log1p((point.amplitudes - start) / (start + noise))
        if np.any(step > self._steps.highest):
            return -np.inf
        return float(
            np.sum(
                self._steps.log_density(step) - np.log(point.amplitudes + noise), where=self._moved
            )
        )

    def _after(self, step: Floats) -> Floats:
        start = self._point.amplitudes
        return start + (start + self._bins.noise) * np.expm1(step)


class _SourcesProposal:
    """A step in the sources' C_l, between the values at which they or some bin would vanish."""

    def __init__(
        self, trade: Floats, direction: Floats, expected: Floats, here: Neighbourhood
    ) -> None:
        self._point, self._trade = here.point, trade
        self._step = _BoundedGaussian.fitted(
            lambda step: np.array(here.approximate_change(here.variance + step * direction).sum()),
            np.minimum(expected, 0.3 / np.max(np.abs(direction) / here.variance)),
            expected,
            (np.array(-here.point.sources), np.array(min(here.point.amplitudes / trade))),
        )

    def draw(self, rng: np.random.Generator) -> Point:
        step, start = float(self._step.draw(rng)), self._point
        return replace(
            start, sources=start.sources + step, amplitudes=start.amplitudes - step * self._trade
        )

    def log_density(self, point: Point) -> float:
        return float(self._step.log_density(np.array(point.sources - self._point.sources)))

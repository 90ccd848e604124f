"""A map with what is known of its noise, beam and mask."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Bools, Floats, as_floats
from skysift.cmb import harmonics

MAX_NSIDE = 4096
BLANK = 1e20  # HEALPix marks unseen pixels with -1.6375e30, which a change of unit may rescale


class Observation:
    """A HEALPix temperature map, d = A s + n (Groeneboom Eq. 1).

    Pixels are left out where the mask says so, where the temperature or the rms is NaN, infinite
    or UNSEEN, and where the rms is not positive. What they hold has no effect on any result.

    Parameters
    ----------
    temperature
        The map in µK, in RING order.
    rms
        The quoted standard deviation of each pixel's noise in µK, or one value for all.
    beam
        b_l times the pixel window, from l = 0. Its length sets lmax.
    mask
        True or 1 where a pixel is to be used.
    templates
        Maps of shape (templates, pixels), already smoothed by the beam, whose amplitudes are
        unknown and are marginalised. The monopole and dipole always are.

    Raises
    ------
    ValueError
        If the arrays do not describe one HEALPix map, or lmax is not below 3 nside.
    """

    def __init__(
        self,
        temperature: ArrayLike,
        rms: ArrayLike,
        beam: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        templates: ArrayLike | None = None,
    ) -> None:
        self.nside = _checked_nside(np.shape(temperature))
        self.beam = _checked_beam(_as_floats(beam), self.nside)
        values = as_floats(temperature, "uK", "map")
        sigma = _like_map("rms", as_floats(rms, "uK", "rms"), values)

        self.used: Bools = (np.abs(values) < BLANK) & (sigma > 0) & (sigma < BLANK)
        if mask is not None:
            self.used &= _checked_mask(_like_map("mask", _as_floats(mask), values))
        if not self.used.any():
            raise ValueError("No pixel is left: all are masked, blank or without a positive rms.")
        self.temperature: Floats = np.where(self.used, values, 0.0)
        self.weights: Floats = np.where(self.used, sigma, np.inf) ** -2.0

        self.templates: Floats = np.empty((0, values.size))
        if templates is not None:
            stack = [_like_map("template", t, values) for t in np.atleast_2d(_as_floats(templates))]
            self.templates = np.where(self.used, stack, 0.0)
            if not np.all(np.abs(self.templates) < BLANK):
                raise ValueError("A template is blank in pixels that the mask keeps.")

    @property
    def lmax(self) -> int:
        """The highest multipole of the sky model."""
        return len(self.beam) - 1

    @property
    def variance(self) -> Floats:
        """The quoted noise variance of each pixel in use, and zero elsewhere."""
        return np.divide(1, self.weights, where=self.used, out=np.zeros(self.used.size))

    @cached_property
    def pixels_used(self) -> int:
        """The number of pixels that enter the likelihood."""
        return int(self.used.sum())

    @property
    def sky_fraction(self) -> float:
        """The share of the pixels that are used."""
        return self.pixels_used / self.used.size

    @property
    def pixel_area(self) -> float:
        """The area of a pixel, in steradians."""
        return 4 * math.pi / self.used.size


def _as_floats(values: ArrayLike) -> Floats:
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)


def _checked_nside(shape: tuple[int, ...]) -> int:
    nside = math.isqrt(math.prod(shape) // 12)
    if nside == 0 or shape != (12 * nside**2,):
        raise ValueError(f"A HEALPix temperature map has 12 nside² values, not shape {shape}.")
    if nside > MAX_NSIDE:
        raise ValueError(f"The map has nside {nside}, and the limit is {MAX_NSIDE}.")
    return nside


def _checked_beam(beam: Floats, nside: int) -> Floats:
    if beam.ndim != 1 or len(beam) < 3 or not np.isfinite(beam).all() or not beam[2:].any():
        raise ValueError("The beam must be a finite, non-zero b_l for l = 0, 1, 2 and beyond.")
    if len(beam) > 3 * nside:
        raise ValueError(
            f"The beam runs to l = {len(beam) - 1}, and its length sets lmax. "
            f"At nside {nside}, cut it at l = {3 * nside - 1} or below."
        )
    return beam.copy()


def _like_map(name: str, values: Floats, temperature: Floats) -> Floats:
    if values.shape not in ((), temperature.shape):
        raise ValueError(
            f"The {name} has shape {values.shape}, but the map has {temperature.size} pixels "
            f"(nside {harmonics.nside_of(temperature)})."
        )
    return np.broadcast_to(values, temperature.shape)


def _checked_mask(mask: Floats) -> Bools:
    kept = mask == 1
    if np.any(~kept & (mask != 0) & (np.abs(mask) < BLANK)):
        raise ValueError("The mask holds values other than 0 and 1. Choose a threshold for it.")
    return kept

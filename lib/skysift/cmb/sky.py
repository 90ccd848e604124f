"""The sky given the spectrum and the noise scales: its mean, and random draws about that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Complexes, Floats, as_floats
from skysift.cmb import harmonics
from skysift.cmb.likelihood import MapLikelihood
from skysift.cmb.observation import Observation
from skysift.cmb.solver import Solver
from skysift.cmb.whitening import WhitenedMap

_SINGLE_ROUND_OFF = 1e-7


@dataclass(frozen=True, eq=False)
class Sky:
    """A sky in units of the fiducial spectrum, with how each map fits it.

    Attributes
    ----------
    misfits
        Each map's χ² at its quoted noise: β of Groeneboom Eq. 4, with the beam applied.
    pulls
        Minus half the gradient of each misfit.
    """

    modes: Floats
    misfits: Floats
    pulls: tuple[Floats, ...]

    def shifted(self, shift: Floats, images: Sequence[Floats]) -> Sky:
        """Add `shift`, given each map's precision applied to it. This needs no transform."""
        pulls = tuple(pull - image for pull, image in zip(self.pulls, images, strict=True))
        falls = [
            harmonics.precise_dot(shift, a + b) for a, b in zip(self.pulls, pulls, strict=True)
        ]
        return Sky(self.modes + shift, self.misfits - falls, pulls)


class SkyPosterior:
    """The Gaussian P(s | C_l, α, d), prepared for spectra near `cl` and noise scales near `alpha`.

    Below, `variance` is C_l over the fiducial `cl`, for each multipole.
    """

    def __init__(
        self, maps: Sequence[WhitenedMap], cl: Floats, alpha: Floats, tolerance: float
    ) -> None:
        self.cl = cl
        self.source_shape = np.divide(1, cl, where=cl > 0, out=np.zeros_like(cl))  # C_l = 1 µK²
        self.tolerance = tolerance
        single = all(
            _single_suffices(m, cl, a, tolerance) for m, a in zip(maps, alpha, strict=True)
        )
        self.dtype: Any = np.float32 if single else np.float64
        self.maps = [MapLikelihood(whitened, cl, self.dtype) for whitened in maps]
        self._solver = Solver(self.maps, alpha)

    @property
    def lmax(self) -> int:
        """The highest multipole that is solved for."""
        return len(self.cl) - 1

    def mean(self, variance: Floats, alpha: Floats) -> Sky:
        """Give the Wiener filter."""
        empty = Sky(
            np.zeros_like(self.maps[0].pull),
            np.array([term.data_norm for term in self.maps]),
            tuple(term.pull for term in self.maps),
        )
        return self._solve_from(empty, variance, alpha, np.zeros_like(empty.modes))

    def draw(self, near: Sky, variance: Floats, alpha: Floats, rng: np.random.Generator) -> Sky:
        """Draw a constrained realisation. `near` only shortens the solve."""
        forcing = rng.standard_normal(near.modes.size, dtype=self.dtype)
        forcing *= harmonics.per_mode(variance**-0.5, self.dtype)
        for term, scale in zip(self.maps, alpha, strict=True):
            forcing += term.random_pull(rng) / math.sqrt(scale)
        return self._solve_from(near, variance, alpha, forcing)

    def shifted(self, sky: Sky, shift: Floats) -> Sky:
        """Add any `shift` to a sky, for one pair of transforms a map."""
        return sky.shifted(shift, [term.precision(shift) for term in self.maps])

    def in_microkelvin(self, sky: Sky) -> Floats:
        """Give a sky's harmonic vector in µK, without the beam or a monopole and dipole."""
        vector = sky.modes * harmonics.per_mode(np.sqrt(self.cl))
        vector[: harmonics.size(1)] = 0
        return vector

    def local_snr(self, variance: Floats, alpha: Floats) -> Floats:
        """Give the signal-to-noise of each multipole (rows) in equal parts of the sky (columns).

        This treats each part as if its depth were everywhere. It steers bins, starting points and
        proposals, and never enters an acceptance test.
        """
        parts = [
            np.outer(m.response**2, m.depths / a) for m, a in zip(self.maps, alpha, strict=True)
        ]
        return variance[:, None] * np.sum(parts, axis=0)

    def _solve_from(self, start: Sky, variance: Floats, alpha: Floats, right: Floats) -> Sky:
        prior_precision = harmonics.per_mode(1 / variance, self.dtype)
        scales = alpha.tolist()
        right -= prior_precision * start.modes
        for pull, scale in zip(start.pulls, scales, strict=True):
            right += pull / scale
        shift, residual = self._solver.solve(variance, alpha, right, self.tolerance)

        # The solve has summed every map's image of the shift, so the last needs no transform.
        images = [term.precision(shift) for term in self.maps[:-1]]
        last = right - residual - prior_precision * shift
        for image, scale in zip(images, scales, strict=False):
            last -= image / scale
        return start.shifted(shift, [*images, last * scales[-1]])


def _single_suffices(whitened: WhitenedMap, cl: Floats, alpha: float, tolerance: float) -> bool:
    """Tell whether float32 round-off stays far below both the tolerance and the scatter of χ²."""
    modes = harmonics.multiplicity(len(cl) - 1)
    expected = modes @ whitened.response(cl) ** 2 * whitened.depths.mean()
    energy = max(expected, whitened.values @ whitened.values) / alpha
    pixels = whitened.observation.pixels_used
    in_solve = 100 * _SINGLE_ROUND_OFF**2 * energy * (1 + energy / pixels)
    return bool(in_solve < tolerance and _SINGLE_ROUND_OFF * energy < 0.01 * math.sqrt(2 * pixels))


def whiten_all(observations: Observation | Sequence[Observation]) -> list[WhitenedMap]:
    """Whiten one observation, or several of one sky."""
    listed = [observations] if isinstance(observations, Observation) else list(observations)
    if not listed:
        raise ValueError("There is no observation to analyse.")
    return [WhitenedMap.of(observation) for observation in listed]


def checked_spectrum(cl: ArrayLike, lmax: int) -> Floats:
    """Give `cl` as an array with no monopole or dipole, or say why it cannot be a spectrum."""
    spectrum = as_floats(cl, "uK2", "spectrum").copy()
    if spectrum.ndim != 1 or len(spectrum) <= lmax:
        raise ValueError(
            f"The spectrum must be one C_l for each l from 0 to at least lmax = {lmax}, "
            f"but it has shape {spectrum.shape}."
        )
    spectrum[:2] = 0
    if not (np.isfinite(spectrum).all() and spectrum.min() >= 0 and spectrum[: lmax + 1].any()):
        raise ValueError("The spectrum must be finite, never negative, and not all zero.")
    return spectrum


def wiener_filter(
    observation: Observation | Sequence[Observation], cl: ArrayLike, *, tolerance: float = 1.0
) -> Complexes:
    """Give the most probable sky, (C⁻¹ + Aᵀ N⁻¹ A)⁻¹ Aᵀ N⁻¹ d, at the quoted noise level.

    Parameters
    ----------
    observation
        One map, or several of the same sky.
    cl
        The sky's spectrum C_l (not D_l) in µK², from l = 0.
    tolerance
        The solve stops at this error. At 1, no linear function of the result is off by as much as
        its posterior standard deviation, and a typical one by far less.

    Returns
    -------
    numpy.ndarray
        a_lm in µK, in healpy's order, with the beam removed. The monopole and dipole are
        marginalised, and returned as zero.
    """
    if not tolerance > 0:
        raise ValueError(f"The tolerance must be positive, not {tolerance}.")
    maps = whiten_all(observation)
    lmax = max(whitened.observation.lmax for whitened in maps)
    alpha = np.ones(len(maps))
    posterior = SkyPosterior(maps, checked_spectrum(cl, lmax)[: lmax + 1], alpha, tolerance)
    return harmonics.to_alm(posterior.in_microkelvin(posterior.mean(np.ones(lmax + 1), alpha)))

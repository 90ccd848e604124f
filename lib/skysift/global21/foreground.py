"""The Galaxy as a wide beam sees it, with the polarisation that the antenna induces."""

import numpy as np
from ducc0.healpix import Healpix_Base
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import ArrayLike
from scipy.fft import dct

from skysift.arrays import Floats, as_floats, in_unit
from skysift.global21.survey import Survey
from skysift.global21.views import View

NARROWEST_BEAM = 2.0
"""Degrees."""

_NUMBERS_AT_ONCE = 2**20


def quadratic_fwhm(coefficients: ArrayLike, frequencies: Floats) -> Floats:
    """Return FWHM = a₀ + a₁ν + a₂ν² in degrees (Eq. 8), for each row of coefficients."""
    terms = as_floats(coefficients, "deg", "beam's polynomial").T
    return polynomial.polyval(in_unit(frequencies, "MHz", "frequency"), terms)


def gaussian_index(
    colatitudes: Floats, offset: ArrayLike, magnitude: ArrayLike, width: ArrayLike
) -> Floats:
    """Return the spectral index β = O + M exp(-(θ - 90°)² / 2σ²) (Eq. 11).

    Angles are in degrees. Arrays of parameters give one row each, and M = 0 a constant index.
    """
    colatitudes, width = in_unit(colatitudes, "deg", "colatitude"), in_unit(width, "deg", "width")
    offsets, magnitudes, widths = (np.expand_dims(x, -1) for x in (offset, magnitude, width))
    return offsets + magnitudes * np.exp(-0.5 * ((colatitudes - 90) / widths) ** 2)


class ForegroundModel:
    """Simulates beam-weighted foregrounds for any number of Gaussian beams and index models.

    With θ measured from the pointing and g the beam of Eq. 7, the Stokes parameters are

        (I, Q, U, V) = ∫ T g (1 + cos²θ, -sin²θ cos 2φ, -sin²θ sin 2φ, 0) / ∫ g (1 + cos²θ),

    where T is the power law of Eq. 9. The beam is a polynomial in θ to round-off, and the index
    depends only on latitude. So the pixels are summed once, for each ring and polynomial, and a
    curve costs the same at any resolution.

    Parameters
    ----------
    sky
        A HEALPix map in kelvin, in Galactic coordinates and RING order.
    survey
        The channels to simulate.
    sky_frequency
        The map's frequency in MHz.

    Attributes
    ----------
    colatitudes
        Of the map's rings, in degrees: where `curves` needs the spectral index.
    """

    def __init__(self, sky: ArrayLike, survey: Survey, sky_frequency: float = 408.0) -> None:
        self._sky = as_floats(sky, "K", "sky")
        nside = round(np.sqrt(self._sky.size / 12))
        if not nside or self._sky.shape != (12 * nside**2,):
            raise ValueError(f"A HEALPix map has 12 nside² pixels, not shape {self._sky.shape}.")
        if not (np.isfinite(self._sky).all() and self._sky.min() >= 0):
            raise ValueError("The sky map must have a finite temperature, not below 0, everywhere.")
        self.survey = survey
        self._log_ratios = np.log(survey.frequencies / in_unit(sky_frequency, "MHz", "frequency"))
        self._pixels = Healpix_Base(nside, "RING")
        rings = self._pixels.sht_info()
        self._ring_starts = rings["ringstart"].astype(int)
        self.colatitudes = np.degrees(rings["theta"])
        self._known_sums: dict[int, tuple[Floats, Floats]] = {}

    def curves(self, fwhm: ArrayLike, index: ArrayLike) -> Floats:
        """Return noise-free data vectors in kelvin.

        Parameters
        ----------
        fwhm
            Degrees: one number, one for each frequency, or a row of those for each curve.
        index
            β: one number, one for each of `colatitudes`, or a row of those for each curve.

        Returns
        -------
        Shape (curves, channels), or (channels,) if neither argument has rows.
        """
        widths = _rows(as_floats(fwhm, "deg", "fwhm"), "fwhm", self._log_ratios.size)
        indices = _rows(index, "index", self.colatitudes.size)
        count = max(len(widths), len(indices))
        if {len(widths), len(indices)} - {1, count}:
            raise ValueError(f"There are {len(widths)} beams but {len(indices)} index models.")
        if widths.min() < NARROWEST_BEAM:
            raise ValueError(f"A beam of {widths.min():g}° is below the limit, {NARROWEST_BEAM}°.")
        nodes = _nodes_for(float(widths.min()))
        sums, solid_angles = self._sums(nodes)
        # Rings whose index is the same in every model act as one.
        indices, merged = np.unique(indices, axis=1, return_inverse=True)
        sums = np.tensordot(np.arange(indices.shape[1])[:, None] == merged, sums, axes=1)

        curves = np.empty((count, *self.survey.shape))
        step = 1 + _NUMBERS_AT_ONCE // (self._log_ratios.size * (nodes.size + indices.shape[1]))
        for start in range(0, count, step):
            rows = slice(start, start + step)
            gains = _gain(nodes, (widths if len(widths) == 1 else widths[rows]).T[..., None])
            slopes = indices if len(indices) == 1 else indices[rows]
            spectra = np.exp(self._log_ratios[:, None, None] * slopes)
            stokes = _contract(spectra, sums, gains).reshape(len(gains), -1, len(solid_angles), 3)
            self._rotate(stokes / (gains @ solid_angles.T)[..., None], out=curves[rows])
        single = np.ndim(fwhm) < 2 and np.ndim(index) < 2
        return curves.reshape(-1 if single else (count, -1))

    def _rotate(self, stokes: Floats, out: Floats) -> None:
        """Turn (frequencies, curves, pointings, IQU) at angle 0 into the survey's channels."""
        turns = 2 * np.radians(self.survey.angles)
        mixing = np.zeros((len(turns), 4, 3))
        mixing[:, 0, 0] = 1
        mixing[:, 1, 1] = mixing[:, 2, 2] = np.cos(turns)
        mixing[:, 1, 2], mixing[:, 2, 1] = np.sin(turns), -np.sin(turns)
        spectra = np.ascontiguousarray(stokes.transpose(1, 2, 3, 0))
        np.matmul(mixing[:, : len(self.survey.stokes)], spectra[:, :, None], out=out)

    def _sums(self, nodes: Floats) -> tuple[Floats, Floats]:
        """Weigh the pixels so that a beam's values at the nodes give its integrals.

        The results are the sky's, as (rings, nodes, pointings × IQU), and those of a sky at 1 K,
        as (pointings, nodes).
        """
        if nodes.size not in self._known_sums:
            moments = np.stack([self._moments(p, nodes.size) for p in self.survey.pointings], 2)
            weights = dct(moments, type=3, axis=1) / nodes.size
            sky = weights[..., :3].reshape(*weights.shape[:2], -1)
            self._known_sums[nodes.size] = sky, weights[..., 3].sum(axis=0).T
        return self._known_sums[nodes.size]

    def _moments(self, pointing: Floats, count: int) -> Floats:
        """Sum each ring's I, Q, U and solid angle against the Chebyshev polynomials of θ."""
        axes = View.in_space(*pointing).axes[0]
        x, y, z = axes @ self._pixels.pix2vec(np.arange(self._sky.size)).T
        patterns = np.array([1 + z**2, y**2 - x**2, -2 * x * y, 1 + z**2])
        patterns[:3] *= self._sky
        place = 2 / np.pi * np.arctan2(np.hypot(x, y), z) - 1
        moments = np.empty((len(self._ring_starts), count, 4))
        ends = np.append(self._ring_starts, self._sky.size)
        groups = min(len(moments), 1 + place.size * count // _NUMBERS_AT_ONCE)
        for rings in np.array_split(np.arange(len(moments)), groups):
            first = ends[rings[0]]
            values = chebyshev.chebvander(place[first : ends[rings[-1] + 1]], count - 1)
            for ring in rings:
                start, stop = ends[ring : ring + 2]
                moments[ring] = (patterns[:, start:stop] @ values[start - first : stop - first]).T
        return moments


def _gain(angles: Floats, fwhm: Floats | float) -> Floats:
    return np.exp(angles**2 * (-4 * np.log(2) / fwhm**2))


def _nodes_for(fwhm: float) -> Floats:
    """Return enough Chebyshev nodes over 0-180° to hold a beam of this width to round-off."""
    count = 32
    while True:
        nodes = 90 * (1 + np.cos(np.pi * (np.arange(count) + 0.5) / count))
        if np.abs(dct(_gain(nodes, fwhm))[-4:]).max() < 1e-15 * count:
            return nodes
        count += 16


def _contract(spectra: Floats, sums: Floats, gains: Floats) -> Floats:
    """Sum over rings and nodes, starting with whichever factor the curves share."""
    if gains.shape[1] == 1:
        return spectra @ np.tensordot(gains[:, 0], sums, axes=(1, 1))
    if spectra.shape[1] == 1:
        return gains @ np.tensordot(spectra[:, 0], sums, axes=1)
    return (gains[:, :, None] @ np.tensordot(spectra, sums, axes=1))[:, :, 0]


def _rows(given: ArrayLike, name: str, columns: int) -> Floats:
    values = np.array(given, dtype=float, ndmin=2)
    if values.ndim > 2 or values.shape[1] not in (1, columns) or not values.size:
        raise ValueError(f"{name} must have 1 or {columns} columns, not shape {np.shape(given)}.")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    return np.broadcast_to(values, (len(values), columns))

"""Spherical harmonic transforms, in a real orthonormal basis.

A *harmonic vector* holds the (lmax + 1)² real coefficients of a field, in order of degree l. In
that layout an inner product is a dot product, white noise is standard normal, and cutting a field
off at a lower degree is a slice.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import ducc0
import numpy as np

from skysift.arrays import Complexes, Floats, Ints, in_unit
from skysift.parallel import available_cores

_PIXELS_WORTH_A_THREAD = 100_000


def size(lmax: int) -> int:
    """Count the coefficients up to degree `lmax`."""
    return (lmax + 1) ** 2


def lmax_of(vector: Floats) -> int:
    """Give the highest degree in a harmonic vector, or in a stack of them."""
    return math.isqrt(vector.shape[-1]) - 1


def nside_of(values: Floats) -> int:
    """Give the nside of a full-sky HEALPix map."""
    return math.isqrt(values.shape[-1] // 12)


def multiplicity(lmax: int) -> Ints:
    """Count the coefficients of each degree, 2l + 1."""
    return 2 * np.arange(lmax + 1) + 1


def per_mode(per_degree: Floats, dtype: Any = np.float64) -> Floats:
    """Repeat a function of l for each coefficient, so that it can multiply a harmonic vector."""
    return np.repeat(per_degree.astype(dtype), multiplicity(len(per_degree) - 1))


def degree_sums(vector: Floats) -> Floats:
    """Sum the coefficients of each degree."""
    return np.add.reduceat(vector, np.arange(lmax_of(vector) + 1) ** 2, dtype=np.float64)


def precise_dot(first: Floats, second: Floats) -> float:
    """Take an inner product in double precision, whatever the precision of the vectors."""
    return float(np.sum(first * second, dtype=np.float64))


def power_spectrum(vector: Floats) -> Floats:
    """Give the mean square coefficient of each degree."""
    return degree_sums(vector * vector) / multiplicity(lmax_of(vector))


def to_alm(vector: Floats) -> Complexes:
    """Convert harmonic vectors to the complex a_lm of healpy and ducc0."""
    lmax = lmax_of(vector)
    parts = vector.take(_layout(lmax)[0], axis=-1)
    parts[..., 1 : 2 * (lmax + 1) : 2] = 0
    parts[..., 2 * (lmax + 1) :] *= math.sqrt(0.5)
    return parts.view(np.result_type(parts, np.complex64))


def _from_own_alm(alm: Complexes, lmax: int) -> Floats:
    parts = alm.view(alm.real.dtype)
    parts[..., 2 * (lmax + 1) :] *= math.sqrt(2)
    return parts.take(_layout(lmax)[1], axis=-1)


@lru_cache(maxsize=16)
def _layout(lmax: int) -> tuple[Ints, Ints]:
    """Index a harmonic vector by the real and imaginary parts of the a_lm, and the reverse."""
    order, degree = np.triu_indices(lmax + 1)
    real = degree**2 + np.maximum(2 * order - 1, 0)
    forward = np.stack([real, degree**2 + 2 * order], axis=1).ravel()
    backward = np.empty(size(lmax), dtype=np.intp)
    backward[forward[1::2]] = np.arange(1, len(forward), 2)
    backward[real] = np.arange(0, len(forward), 2)  # last, as m = 0 has a real part only
    return forward, backward


@dataclass(frozen=True, eq=False)
class Grid:
    """Points on the sphere in rings of constant latitude, with the area that each stands for."""

    rings: dict[str, Any]
    ring_area: Floats

    @cached_property
    def pixels(self) -> int:
        """The number of points."""
        return int(self.rings["nphi"].sum())

    def areas(self) -> Floats:
        """Give each point's quadrature weight, in steradians."""
        return np.repeat(self.ring_area, self.rings["nphi"].astype(int))

    def synthesise(self, vector: Floats) -> Floats:
        """Evaluate harmonic vectors at the points: Y x, in the precision of the input."""
        alm = to_alm(vector)[..., None, :]
        return ducc0.sht.synthesis(alm=alm, **self._options(lmax_of(vector)))[..., 0, :]

    def adjoint(self, values: Floats, lmax: int) -> Floats:
        """Apply the exact transpose of `synthesise`, Yᵀ m, which is not its inverse."""
        alm = ducc0.sht.adjoint_synthesis(map=values[..., None, :], **self._options(lmax))
        return _from_own_alm(alm[..., 0, :], lmax)

    def reweight(self, vector: Floats, weights: Floats) -> Floats:
        """Apply Yᵀ diag(weights) Y."""
        values = self.synthesise(vector)
        values *= weights
        return self.adjoint(values, lmax_of(vector))

    def _options(self, lmax: int) -> dict[str, Any]:
        threads = min(available_cores(), 1 + self.pixels // _PIXELS_WORTH_A_THREAD)
        return {"lmax": lmax, "spin": 0, "nthreads": threads, **self.rings}


def healpix_grid(nside: int) -> Grid:
    """Give the HEALPix pixel centres, in RING order."""
    rings = ducc0.healpix.Healpix_Base(nside, "RING").sht_info()
    return Grid(rings, np.full(len(rings["theta"]), math.pi / (3 * nside**2)))


def gauss_grid(degree: int) -> Grid:
    """Give a Gauss-Legendre grid whose quadrature is exact for fields up to `degree`."""
    count = degree // 2 + 1
    theta = ducc0.misc.GL_thetas(count)
    # Near the poles high orders vanish, so shorter rings lose nothing there.
    needed = np.minimum(degree * np.sin(theta) + 4 * degree ** (1 / 3) + 8, degree + 1)
    coarseness = 2 ** max(0, degree.bit_length() - 4)  # few distinct lengths: few FFT plans
    nphi = np.array(
        [ducc0.fft.good_size(int(n), True) for n in -(-needed // coarseness) * coarseness]
    )
    rings = {
        "theta": theta,
        "nphi": nphi.astype(np.uint64),
        "phi0": np.zeros(count),
        "ringstart": (np.cumsum(nphi) - nphi).astype(np.uint64),
    }
    return Grid(rings, ducc0.misc.GL_weights(count, 1) / nphi)


def analyse(values: Floats, lmax: int) -> Floats:
    """Give the harmonic vector of a HEALPix map by a plain sum over pixels, with no iteration."""
    return healpix_grid(nside_of(values)).adjoint(values, lmax) * (4 * math.pi / values.size)


def pixel_directions(nside: int) -> Floats:
    """Give the unit vector of each HEALPix pixel in RING order, with shape (pixels, 3)."""
    return ducc0.healpix.Healpix_Base(nside, "RING").pix2vec(np.arange(12 * nside**2))


def gaussian_beam(fwhm_degrees: float, lmax: int) -> Floats:
    """Give the transfer function b_l of a Gaussian beam."""
    degree, fwhm = np.arange(lmax + 1), math.radians(in_unit(fwhm_degrees, "deg", "FWHM"))
    return np.exp(-degree * (degree + 1) * fwhm**2 / (16 * math.log(2)))


def squared_kernel(window: Floats, lmax: int) -> Floats:
    """Give the transfer function, 1 at l = 0, of the square of the kernel that has `window`."""
    rings = len(window) + lmax // 2
    meridian = {
        "theta": ducc0.misc.GL_thetas(rings),
        "nphi": np.ones(rings, dtype=np.uint64),
        "phi0": np.zeros(rings),
        "ringstart": np.arange(rings, dtype=np.uint64),
        "mmax": 0,
        "spin": 0,
    }
    top = len(window) - 1
    zonal = (window * np.sqrt(multiplicity(top))).astype(complex)
    kernel = ducc0.sht.synthesis(alm=zonal[None], lmax=top, **meridian)
    weighted = kernel**2 * ducc0.misc.GL_weights(rings, 1)
    squared = ducc0.sht.adjoint_synthesis(map=weighted, lmax=lmax, **meridian)[0].real
    return squared / squared[0] / np.sqrt(multiplicity(lmax))

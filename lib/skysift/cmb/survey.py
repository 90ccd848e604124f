"""The ingredients of a simulated map: a random sky, a satellite's depth and a Galactic mask."""

import ducc0
import numpy as np

from skysift.arrays import Bools, Floats
from skysift.cmb import harmonics

_NORTH_ECLIPTIC_POLE = np.radians([90 - 29.811, 96.384])  # Galactic colatitude and longitude
_PRECESSION, _BEAM_TO_SPIN_AXIS = np.radians([22.5, 70.5])  # WMAP's scan (Bennett et al. 2003)


def random_sky(cl: Floats, rng: np.random.Generator) -> Floats:
    """Draw the harmonic vector of a Gaussian sky with spectrum `cl`."""
    return harmonics.per_mode(np.sqrt(cl)) * rng.standard_normal(harmonics.size(len(cl) - 1))


def observe(sky: Floats, beam: Floats, nside: int) -> Floats:
    """Smooth a harmonic vector with a beam, which also cuts it off, and give it as a map."""
    lmax = min(harmonics.lmax_of(sky), len(beam) - 1)
    smoothed = sky[: harmonics.size(lmax)] * harmonics.per_mode(beam[: lmax + 1])
    return harmonics.healpix_grid(nside).synthesise(smoothed)


def scan_depth(nside: int) -> Floats:
    """Give each pixel's share of a year of WMAP's scan, with a mean of 1.

    The beam circles the spin axis, which circles the anti-Sun direction. Over a year the depth
    depends on ecliptic latitude alone: it is greatest at the poles and has a ridge near 45°.
    """
    phase = np.linspace(0, np.pi, 2001)
    spin, roll = (phase[1:] + phase[:-1])[:, None] / 2, (phase[1:] + phase[:-1]) / 4
    cos_from_anti_sun = np.cos(_PRECESSION) * np.cos(_BEAM_TO_SPIN_AXIS) + (
        np.sin(_PRECESSION) * np.sin(_BEAM_TO_SPIN_AXIS) * np.cos(spin)
    )
    latitudes = np.arcsin(np.sqrt(1 - cos_from_anti_sun**2) * np.sin(roll))
    time, edges = np.histogram(latitudes, bins=30, range=(0, np.pi / 2))

    pole = ducc0.healpix.ang2vec(_NORTH_ECLIPTIC_POLE)
    latitude = np.arcsin(np.abs(harmonics.pixel_directions(nside) @ pole))
    depth = np.interp(latitude, (edges[1:] + edges[:-1]) / 2, time / np.diff(np.sin(edges)))
    return depth / depth.mean()


def galactic_mask(
    galaxy: Floats,
    rng: np.random.Generator,
    *,
    removed: float = 0.18,
    holes: int,
    hole_radius_degrees: float,
) -> Bools:
    """Mask holes at random places, then the brightest of `galaxy`, until `removed` is gone.

    The result is true where a pixel is kept.
    """
    pixels = ducc0.healpix.Healpix_Base(harmonics.nside_of(galaxy), "RING")
    brightness = np.array(galaxy, dtype=float)
    for centre in ducc0.healpix.vec2ang(rng.standard_normal((holes, 3))):
        for start, stop in pixels.query_disc(centre, np.radians(hole_radius_degrees)):
            brightness[start:stop] = np.finfo(float).max
    return brightness <= np.quantile(brightness, 1 - removed, method="lower")

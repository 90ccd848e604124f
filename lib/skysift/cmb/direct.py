"""The direct estimate of α, from the map's power where the beam has left no sky."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from skysift.arrays import Floats
from skysift.cmb import harmonics
from skysift.cmb.observation import Observation
from skysift.cmb.sky import SkyPosterior
from skysift.cmb.whitening import WhitenedMap

_ROUNDS, _TOLERANCE, _SMOOTHED = 2, 1.0, 9
_LEAST = 0.01  # of the floor: sky may hide under it, so no multipole is taken to have none


@dataclass(frozen=True)
class DirectEstimate:
    """α, and its standard deviation under white noise."""

    alpha: float
    sd: float


def map_spectrum(values: Floats) -> Floats:
    """Give a map's C_l up to 3 nside - 1, with no correction for a mask or a beam."""
    return harmonics.power_spectrum(harmonics.analyse(values, 3 * harmonics.nside_of(values) - 1))


def white_noise_level(variance: Floats) -> float:
    """Give the mean of `map_spectrum`, the same at every l, for independent noise in each pixel."""
    return float(4 * math.pi * variance.mean() / variance.size)


def direct_estimate(observation: Observation) -> DirectEstimate:
    """Divide the map's mean power beyond lmax by that of its quoted noise (Groeneboom Section 4).

    The paper averages simulated noise maps for the divisor; this uses the exact value that their
    average approaches. The paper also ignores the mask: for that, pass an observation with none.
    The monopole, the dipole and any templates are removed first. So is the sky of a masked map,
    which the mask's edges would scatter to high multipoles. That takes a few Wiener filters.

    Raises
    ------
    ValueError
        If lmax leaves no multipole below 3 nside.
    """
    if observation.lmax + 1 == 3 * observation.nside:
        raise ValueError(
            f"The direct estimate needs multipoles between lmax and {3 * observation.nside}."
        )
    whitened = WhitenedMap.of(observation)
    residual = whitened.values if observation.used.all() else _less_its_sky(whitened)
    return estimate_from_residual(observation, residual)


def estimate_from_residual(observation: Observation, residual: Floats) -> DirectEstimate:
    """Give the direct estimate from a whitened map that holds nothing but noise beyond lmax."""
    first, end, variance = observation.lmax + 1, 3 * observation.nside, observation.variance
    alpha = map_spectrum(residual * np.sqrt(variance))[first:].mean() / white_noise_level(variance)
    unevenness = np.mean(variance**2) / variance.mean() ** 2
    # Uneven noise and a mask leave fewer independent modes in the band.
    own = np.mean(1 / harmonics.multiplicity(end - 1)[first:]) / (end - first)
    return DirectEstimate(float(alpha), float(alpha * math.sqrt(2 * own * unevenness)))


def _less_its_sky(whitened: WhitenedMap) -> Floats:
    """Subtract a constrained realisation, which puts back the noise that a best fit takes out.

    The map's own spectrum stands in for the sky's. Its generator is fixed, so that a map has one
    estimate.
    """
    observation, residual = whitened.observation, whitened.values
    floor = estimate_from_residual(observation, residual).alpha  # of noise and scattered sky
    # Unsmoothed, the prior would follow the noise's own peaks, and the sky would take them up.
    power = uniform_filter1d(whitened.noise_spectrum(residual, observation.lmax), _SMOOTHED)
    power = np.maximum(power - floor, _LEAST * floor)
    signal = power * observation.sky_fraction / whitened.depths.mean()
    cl = np.divide(
        signal, observation.beam**2, out=np.zeros_like(signal), where=observation.beam != 0
    )
    cl[:2] = 0
    variance = np.ones_like(cl)
    for _ in range(_ROUNDS):  # the first α is raised by the very leak that is to be removed
        alpha = np.array([estimate_from_residual(observation, residual).alpha])
        posterior = SkyPosterior([whitened], cl, alpha, _TOLERANCE)
        sky = posterior.draw(
            posterior.mean(variance, alpha), variance, alpha, np.random.default_rng(0)
        )
        residual = whitened.residual(posterior.in_microkelvin(sky))
    return residual

"""Three descriptions of the global 21-cm signal that no physical code underlies (Section 3.3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skysift.arrays import Floats, in_unit

REST_FREQUENCY = 1420.40575
"""Of the hyperfine line, in MHz."""

Step = tuple[float, float, float]
"""The final value A, redshift z₀ and duration Δz of (A / 2)(1 + tanh((z₀ - z) / Δz))."""


def flattened_gaussian(
    frequencies: Floats, amplitude: float, centre: float, width: float, flattening: float
) -> Floats:
    """Return the trough of Bowman et al. (2018), A (1 - exp(-τ e^B)) / (1 - e^-τ), in kelvin.

    B = 4 (ν - ν₀)² / w² × ln(-ln((1 + e^-τ) / 2) / τ), so that `width` is the full width at half
    depth. An absorption has a negative `amplitude`.
    """
    frequencies, amplitude = _in_megahertz(frequencies), in_unit(amplitude, "K", "amplitude")
    centre, width = _in_megahertz(centre), _in_megahertz(width)
    if not (width > 0 and flattening > 0):
        raise ValueError(f"width and flattening must be positive, not {width} and {flattening}.")
    half_depth = -np.log1p(np.expm1(-flattening) / 2) / flattening
    profile = half_depth ** (4 * ((frequencies - centre) / width) ** 2)
    return amplitude * np.expm1(-flattening * profile) / np.expm1(-flattening)


def turning_point_signal(frequencies: Floats, points: Sequence[tuple[float, float]]) -> Floats:
    """Return a cubic spline in kelvin that is level at each (MHz, kelvin) point, and beyond them.

    The last point is the end of reionisation, so its temperature is normally 0.
    """
    knots, temperatures = np.transpose(
        [(_in_megahertz(knot), in_unit(kelvin, "K", "temperature")) for knot, kelvin in points]
    )
    if np.any(np.diff(knots) <= 0):
        raise ValueError(f"The turning points' frequencies must rise, unlike {knots}.")
    places = np.arange(len(knots))
    between, segment = np.modf(np.interp(_in_megahertz(frequencies), knots, places))
    return np.interp(segment + between**2 * (3 - 2 * between), places, temperatures)


def tanh_signal(frequencies: Floats, lyman_alpha: Step, heating: Step, ionisation: Step) -> Floats:
    """Return the signal in kelvin when three histories are tanh steps (Harker et al. 2016).

    Parameters
    ----------
    frequencies
        MHz. The gas is taken to cool adiabatically, which holds above about 20 MHz.
    lyman_alpha
        The Lyman-α intensity, in 10⁻²¹ erg s⁻¹ cm⁻² Hz⁻¹ sr⁻¹.
    heating
        The gas temperature above the adiabatic one, in kelvin.
    ionisation
        The ionised fraction.
    """
    stretch = REST_FREQUENCY / np.asarray(_in_megahertz(frequencies))  # 1 + z
    intensity, heat, ionised = (
        final / 2 * (1 + np.tanh((redshift + 1 - stretch) / duration))
        for final, redshift, duration in (lyman_alpha, heating, ionisation)
    )
    background = 2.725 * stretch
    gas = 0.021 * stretch**2 + heat
    # Couplings of the spin temperature to the gas, from Furlanetto, Oh & Briggs (2006), with the
    # collision rate of Kuhlen, Madau & Montgomery (2006) in cm³/s.
    hydrogen = 1.9e-7 * stretch**3
    collision_rate = 3.1e-11 * gas**0.357 * np.exp(-32 / gas)
    collisional = 0.0682 / background * hydrogen * collision_rate / 2.85e-15
    radiative = 11.1 * intensity / stretch
    coupling = collisional + radiative
    contrast = coupling / (1 + coupling) * (1 - background / gas)
    return 0.027 * (1 - ionised) * np.sqrt(stretch / 10) * contrast


def _in_megahertz(values: Any) -> Any:
    return in_unit(values, "MHz", "frequency")

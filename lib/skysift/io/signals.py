"""The packaged training set of global 21-cm signals."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from skysift.arrays import Floats, as_floats
from skysift.io.locations import DATA

SIGNAL_PRECISION = 3.4e-8
"""Their relative rounding error as float32, for ``Component(precision=...)``."""


def physical_signals(frequencies: ArrayLike) -> Floats:
    """Return 2,000 signals in kelvin, one a row, at any frequencies from 10 to 240 MHz.

    They come from hyprfine's model of the first galaxies, with parameters drawn independently,
    so any run of rows is a fair sample. ``data/signals/README.md`` gives the ranges.

    Raises
    ------
    ValueError
        If a frequency is outside that band.
    """
    wanted = as_floats(frequencies, "MHz", "frequency")
    with np.load(DATA / "signals" / "signals.npz") as stored:
        known, curves = stored["frequency"], stored["curves"]
    outside = wanted[~((wanted >= known[0]) & (wanted <= known[-1]))]
    if outside.size:
        raise ValueError(
            f"The packaged signals cover {known[0]:g} to {known[-1]:g} MHz, not {outside[0]:g} MHz."
        )
    return curves @ CubicSpline(known, np.eye(known.size), axis=1)(wanted)


def ares_signals() -> tuple[Floats, Floats]:
    """Return frequencies in MHz, and 128 signals in kelvin from ARES (Mirocha 2014)."""
    with np.load(DATA / "signals" / "ares.npz") as stored:
        return stored["freq_MHz"].astype(float), stored["dTb_mK"].astype(float) / 1000

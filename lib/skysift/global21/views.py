"""Which way an antenna faces while it records each spectrum, and what hides the sky from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Bools, Floats

_GALACTIC_POLE = (192.85948, 27.12825)  # J2000 right ascension and declination
_CELESTIAL_POLE_LONGITUDE = 122.93192
_LST_STEP = 0.25  # hours: the sky turns 3.75°, which is little beside a wide beam


@dataclass(frozen=True, eq=False)
class View:
    """The attitudes of an antenna, over which one spectrum is an average.

    Attributes
    ----------
    axes
        Shape (moments, 3, 3): the antenna's x, y and z axes as rows, in Galactic coordinates.
        It points along z, and φ runs from x to y.
    horizon
        The lowest visible elevation in degrees, at equal steps of φ from 0. None hides nothing.
    """

    axes: Floats
    horizon: Floats | None = None

    @classmethod
    def in_space(cls, longitude: float, latitude: float, angle: float = 0.0) -> View:
        """Face a Galactic position, with x turned by `angle` from south towards east."""
        return cls(_frame(longitude, latitude, angle)[None])

    @classmethod
    def on_ground(
        cls,
        latitude: float,
        lst: tuple[float, float],
        *,
        azimuth: float = 0.0,
        horizon: ArrayLike = 0.0,
    ) -> View:
        """Face the zenith while the sky drifts by.

        Parameters
        ----------
        latitude
            Of the site. The sky is that of J2000.
        lst
            The start and end in hours of local sidereal time. A bin may run through 24.
        azimuth
            Of the antenna's x axis, from north through east.
        horizon
            One elevation, or several at equal steps of azimuth from north through east.
        """
        start, end = lst
        length = end - start if end >= start else end - start + 24
        moments = max(1, int(np.ceil(length / _LST_STEP)))
        times = start + length * (np.arange(moments) + 0.5) / moments
        equatorial = np.array([_frame(15 * time, latitude, 180 - azimuth) for time in times])
        to_galactic = _frame(*_GALACTIC_POLE, 180 - _CELESTIAL_POLE_LONGITUDE)
        # Azimuth runs clockwise, and φ anticlockwise.
        elevations = _round_the_circle(np.atleast_1d(horizon), azimuth - np.arange(360.0))
        return cls(equatorial @ to_galactic.T, elevations)

    @property
    def pointing(self) -> tuple[float, float]:
        """The Galactic longitude and latitude that the antenna faces half-way through."""
        x, y, z = self.axes[len(self.axes) // 2, 2]
        return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))

    def sees(self, theta: Floats, phi: Floats) -> Bools:
        """Tell which directions in the antenna's frame are above the horizon."""
        if self.horizon is None:
            return np.ones(theta.shape, dtype=bool)
        return 90 - theta >= _round_the_circle(self.horizon, phi)


def _frame(longitude: float, latitude: float, angle: float) -> Floats:
    """Return axes as rows: z at a position, and x turned by `angle` from south towards east."""
    from scipy.spatial.transform import Rotation  # slow to import, and seldom needed

    turns = Rotation.from_euler("ZYZ", [longitude, 90 - latitude, angle], degrees=True)
    return turns.as_matrix().T


def _round_the_circle(values: Floats, angles: Floats) -> Floats:
    places = np.linspace(0, 360, len(values), endpoint=False)
    return np.interp(angles, places, values, period=360)

"""What an experiment measures: its channels, their order and their noise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from skysift.arrays import Floats, as_floats, in_unit

_FIELDS = ("frequencies", "MHz", 1), ("pointings", "deg", 2), ("angles", "deg", 1)


@dataclass(frozen=True, eq=False)
class Survey:
    """Spectra from a pair of crossed antennas, at several pointings and rotation angles.

    A data vector runs over pointings, angles, Stokes parameters and, fastest, frequencies.

    Parameters
    ----------
    frequencies
        The channels' centres in MHz.
    pointings
        Galactic longitude and latitude in degrees, one pair a row.
    angles
        Rotations about each pointing, in degrees.
    stokes
        "IQUV", or "I" for total power alone.
    """

    frequencies: Floats
    pointings: Floats
    angles: Floats
    stokes: Literal["I", "IQUV"] = "IQUV"

    def __post_init__(self) -> None:
        for name, unit, axes in _FIELDS:
            values = np.array(as_floats(getattr(self, name), unit, name), ndmin=axes)
            if values.ndim != axes or not values.size or not np.isfinite(values).all():
                raise ValueError(
                    f"The {name} must be finite numbers with {axes} axes, not {values}."
                )
            object.__setattr__(self, name, values)
        if self.frequencies.min() <= 0:
            raise ValueError(f"Frequencies must be positive, not {self.frequencies.min()}.")
        if self.pointings.shape[1] != 2 or np.abs(self.pointings[:, 1]).max() > 90:
            raise ValueError("Each pointing must be a longitude, and a latitude within ±90°.")
        if self.stokes not in ("I", "IQUV"):
            raise ValueError(f"stokes must be 'I' or 'IQUV', not {self.stokes!r}.")

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The numbers of pointings, angles, Stokes parameters and frequencies."""
        return len(self.pointings), len(self.angles), len(self.stokes), len(self.frequencies)

    @property
    def channels(self) -> int:
        """The length of a data vector."""
        return int(np.prod(self.shape))

    @property
    def expansion(self) -> sparse.csr_array:
        """The matrix Ψ that puts an isotropic, unpolarised spectrum in every Stokes I."""
        intensity = np.zeros(self.shape[:3])
        intensity[..., 0] = 1
        identity = sparse.eye_array(len(self.frequencies))
        return sparse.kron(sparse.coo_array(intensity.reshape(-1, 1)), identity, format="csr")

    def noise(self, temperatures: Floats, hours: float, channel_width: float) -> Floats:
        """Return the radiometer noise in kelvin of noise-free data, channels last.

        Var I = (I² + Q² + U² + V²) / (2 Δν Δt) and Var Q = (I² + Q² - U² - V²) / (2 Δν Δt), and
        likewise U and V. The `hours` are shared equally among pointings and angles, and
        `channel_width` is Δν in MHz.
        """
        temperatures = in_unit(temperatures, "K", "temperature")
        hours, channel_width = in_unit(hours, "h", "time"), in_unit(channel_width, "MHz", "width")
        if not (hours > 0 and channel_width > 0):
            raise ValueError(f"hours and channel_width must be positive: {hours}, {channel_width}.")
        if np.shape(temperatures)[-1:] != (self.channels,):
            raise ValueError(
                f"Shape {np.shape(temperatures)} does not end in {self.channels} channels."
            )
        squares = np.square(temperatures).reshape(-1, *self.shape[2:])
        intensity, polarised = squares[:, :1], squares[:, 1:].sum(axis=1, keepdims=True)
        variances = intensity + 2 * squares - polarised
        variances[:, :1] = intensity + polarised
        samples = 1e6 * channel_width * 3600 * hours / (len(self.pointings) * len(self.angles))
        return np.sqrt(variances / (2 * samples)).reshape(np.shape(temperatures))

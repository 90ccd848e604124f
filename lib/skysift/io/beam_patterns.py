"""A user's tabulated beams, such as those of electromagnetic simulations."""

from pathlib import Path

import numpy as np

from skysift.arrays import Floats
from skysift.global21.patterns import Patterns
from skysift.io.columns import Column
from skysift.io.errors import InputError
from skysift.io.provenance import ColumnUse, note
from skysift.io.table_file import open_columns
from skysift.io.training_sets import read_frequencies
from skysift.io.units import ANGLE

_WIDE = 10.0  # degrees: a table that ends sooner is in radians
_ELEVATIONS = ("elevation", "el", "altitude", "alt")
_FLAT = 0.5  # an antenna's mean gain is below this share of its peak, but not so in dB
_DIPOLE = 2.0  # above the peak gain of the one common antenna that is flatter


def read_patterns(path: Path, frequencies: Floats) -> Patterns:
    """Read the arrays ``gain``, ``frequency``, ``theta`` and, if the gain depends on it, ``phi``.

    The file is ``.npz`` or HDF5. The gain is linear or in dB, of shape (patterns, frequency,
    theta, phi). Angles are in degrees and frequencies in MHz, unless the file says otherwise.

    Raises
    ------
    InputError
        If the arrays do not fit each other, or do not cover `frequencies`.
    """
    file = open_columns(path)
    gains = file.find(["gain"], "gain")
    polar = file.find(["theta", "zenithangle", *_ELEVATIONS], "angle from the pointing")
    tabulated = read_frequencies(file)
    if not gains or not polar or tabulated is None:
        missing = "gain" if not gains else "theta" if not polar else "frequency"
        raise InputError(path, f"no array is named {missing}. {file.listing}.")

    def degrees(column: Column, meaning: str) -> Floats:
        return np.round(column.numbers().ravel() * file.scale(column, meaning, ANGLE), 9)

    by_elevation = polar.key in _ELEVATIONS
    angles = 90 - degrees(polar, "elevation") if by_elevation else degrees(polar, "theta")
    axes = {"frequency": tabulated, "theta": angles}
    if around := file.find(["phi"], "phi"):
        axes["phi"] = degrees(around, "phi")
    gain, shape = _linear_gain(gains), tuple(map(len, axes.values()))
    if shape not in (gain.shape, gain.shape[1:]) or not gain.size:
        wanted = ", ".join(f"{len(values)} {name}" for name, values in axes.items())
        raise InputError(path, f"gain has shape {gain.shape}, not (patterns, {wanted}).")
    gain = gain.reshape(-1, *shape[:2], np.prod(shape[2:], dtype=int))
    axes.setdefault("phi", np.zeros(1))
    axes["phi"] %= 360  # a table often holds both 0° and 360°
    for number, name in enumerate(axes, start=1):
        axes[name], order = np.unique(axes[name], return_index=True)
        if not np.array_equal(order, np.arange(gain.shape[number])):
            gain = np.take(gain, order, axis=number)

    known, theta, phi = axes.values()
    if known[0] > frequencies[0] or known[-1] < frequencies[-1]:
        raise InputError(
            path,
            f"it covers {known[0]:g} to {known[-1]:g} MHz, but the band is {frequencies[0]:g} to "
            f"{frequencies[-1]:g} MHz.",
        )
    if theta[0] != 0 or not _WIDE <= theta[-1] <= 180:
        raise InputError(
            path,
            f"theta runs from {theta[0]:g}° to {theta[-1]:g}°. It is the angle from the pointing, "
            f"so starts at 0° and ends from {_WIDE:g}° to 180°.",
        )
    if phi.size > 1 and not np.diff(phi, append=phi[0] + 360).max() <= 90:
        raise InputError(path, f"phi runs from {phi[0]:g}° to {phi[-1]:g}°, not all the way round.")
    _refuse_unlikely_shape(gain.mean(axis=(0, 1, 3)), theta, gains, polar)
    return Patterns(gain, known, theta, phi)


def _linear_gain(column: Column) -> Floats:
    path, gain, unit = column.path, column.numbers(), column.unit.lower()
    if unit not in ("", "linear", "db", "dbi"):
        raise InputError(path, f"gain is in {column.unit}, but must be a power: linear or in dB.")
    note(
        ColumnUse(
            path.name, "gain", column.name, column.unit or "linear", "file" if unit else "assumed"
        )
    )
    if unit.startswith("db") and np.all(gain >= 0):
        raise InputError(
            path,
            "gain is marked as dB, but is never negative, like a linear one. If it is linear, "
            "name it 'gain [linear]'. If it is in dB, subtract its peak.",
        )
    gain = 10 ** (gain / 10) if unit.startswith("db") else gain
    if not np.all(np.isfinite(gain) & (gain >= 0)):
        raise InputError(
            path, "gain must be finite and not negative. If it is in dB, name it 'gain [dB]'."
        )
    return gain


def _refuse_unlikely_shape(profile: Floats, theta: Floats, gains: Column, polar: Column) -> None:
    """Refuse a beam that makes more sense read another way, unless its names settle that."""
    rises = theta[-1] <= 90 and profile[-1] > max(profile[0], profile.max() / 2)
    if rises and polar.key == "theta":
        raise InputError(
            polar.path,
            f"the gain is higher at theta = {theta[-1]:g}° than at 0°, as if tabulated by "
            "elevation. If so, name that array 'elevation'; if not, 'zenith_angle'.",
        )
    mean = np.average(profile, weights=np.sin(np.radians(theta)) + 1e-9)
    if not gains.unit and profile.max() > _DIPOLE and mean > _FLAT * profile.max():
        raise InputError(
            gains.path,
            "the gain hardly falls away from its peak, as if it were in dB. If so, subtract its "
            "peak and name it 'gain [dB]'; if not, name it 'gain [linear]'.",
        )

"""A user's beam or spectrum: a value for each multipole, in a text or FITS table."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np

from skysift.arrays import Floats
from skysift.io.cmb_data import lcdm_spectrum
from skysift.io.columns import Column, Columns, refuse_rivals
from skysift.io.errors import InputError
from skysift.io.table_file import open_columns
from skysift.io.units import VARIANCE

SpectrumKind = Literal["cl", "dl"]

_MULTIPOLES = ("l", "ls", "ell", "ells", "multipole", "multipoles", "ℓ", "el")
_BEAMS = ("b", "bt", "bl", "bell", "beam", "intbeam", "beamwf", "temperature", "t", "tt", "window")
_SQUARED_BEAM = re.compile(r"b(l|ell|eam)?((\^|\*\*)?[2²]|sq(uared?)?)")
_SPECTRA = {"cl": ("cl", "cell", "cltt"), "dl": ("dl", "dell", "dltt")}
_EITHER_SPECTRUM = ("tt", "temperature", "power")
_ERROR = re.compile(r"err|sigma|std|unc")
_COMPARED_UP_TO = 1000
_HIGHEST_MULTIPOLE = 100_000


def read_beam(path: Path) -> Floats:
    """Give b_l from l = 0. A table that starts at l = 1 or 2 is filled in below with 1."""
    degrees, others = _open(path, _BEAMS)
    column = others.find(_BEAMS, "beam") or _unnamed(others, "beam")
    if _SQUARED_BEAM.fullmatch(column.key):
        raise InputError(path, f"{column.name!r} is the beam squared. Give its square root, b_l.")
    beam = _by_multipole(path, degrees, column.used_as("beam").numbers().ravel(), below=1.0)
    if not 0.5 < beam[2] < 2:
        raise InputError(path, f"a beam is near 1 at l = 2, but this is {beam[2]:g}.")
    return beam


def read_spectrum(path: Path, kind: SpectrumKind, unit: str | None = None) -> Floats:
    """Give C_l in µK² from l = 0, from a table of C_l or of D_l = l (l + 1) C_l / 2π.

    The unit is µK² unless the file or `unit` gives another. The sampler fits the overall level
    anyway. A measured spectrum may be negative.
    """
    other = "dl" if kind == "cl" else "cl"
    meaning, instead = f"{kind[0].upper()}_l", f"{other[0].upper()}_l. Pass it as --{other}."
    degrees, others = _open(path, (*_SPECTRA[kind], *_EITHER_SPECTRUM))
    column = others.find((*_SPECTRA[kind], *_EITHER_SPECTRUM), meaning)
    if not column and (found := others.find(_SPECTRA[other], meaning)):
        raise InputError(path, f"{found.name!r} says that this is {instead}")
    column = column or _unnamed(others, meaning)
    scale = others.scale(column, meaning, VARIANCE, given=unit, option="--cl-unit", default="uK^2")
    values = scale * _by_multipole(path, degrees, column.numbers().ravel(), below=0.0)
    degree = np.arange(len(values))
    as_kind = {
        "cl": values * (degree >= 2),
        "dl": values * (degree >= 2) * 2 * np.pi / (degree * (degree + 1)).clip(1),
    }
    if _has_cmb_shape(as_kind[other]):
        raise InputError(path, f"this has the shape of the CMB's {instead}")
    return as_kind[kind]


def _has_cmb_shape(cl: Floats) -> bool:
    known = cl[2:_COMPARED_UP_TO]
    return bool(
        known.size > 20
        and known.min() > 0
        and np.std(np.log(known / lcdm_spectrum()[2 : 2 + known.size])) < 0.1
    )


def _open(path: Path, keys: tuple[str, ...]) -> tuple[Floats | None, Columns]:
    """Give each row's l, and the columns that could hold its value.

    With no column for l, a FITS table's rows count from l = 0, as in HEALPix.
    """
    file = open_columns(path, (*_MULTIPOLES, *keys))
    named = file.find(_MULTIPOLES, "multipole")
    counting = [column for column in file.columns if _counts(column)]
    # pandas puts the rows' numbers before l.
    index = named or (
        counting[-1] if counting else None if file.form == "FITS" else file.columns[0]
    )
    others = file.without([*counting, *filter(None, [index])])
    if not others.columns:
        raise InputError(path, "it needs two columns: l, then the value.")
    if index is None:
        return None, others
    if not named and not any(column.key in keys for column in others.columns):
        others = others.without(others.columns[1:])  # as in CAMB's tables and WMAP's beams
    return index.used_as("multipole").numbers().ravel(), others


def _counts(column: Column) -> bool:
    """Tell whole numbers that only rise, or that fall one at a time."""
    with suppress(InputError):
        steps = np.diff(numbers := column.numbers().ravel())
        return bool(
            steps.size and np.all(numbers % 1 == 0) and (min(steps) > 0 or all(steps == -1))
        )
    return False


def _unnamed(others: Columns, meaning: str) -> Column:
    """Take the one column that is not of errors."""
    likely = [column for column in others.columns if not _ERROR.search(column.key)]
    if not likely:
        raise InputError(others.path, f"no column holds the {meaning}. {others.listing}.")
    refuse_rivals(others.path, [column.name for column in likely], meaning, "")
    return likely[0]


def _by_multipole(path: Path, degrees: Floats | None, values: Floats, below: float) -> Floats:
    degrees = np.arange(values.size, dtype=float) if degrees is None else degrees
    if degrees.size != values.size:
        raise InputError(path, f"it has {degrees.size} multipoles but {values.size} values.")
    if not degrees.size:
        raise InputError(path, "its table has no rows.")
    order = np.argsort(degrees)
    degrees, values = degrees[order], values[order]
    if (steps := np.flatnonzero(np.diff(degrees) != 1)).size:
        raise InputError(
            path,
            f"l = {degrees[steps[0]]:g} is followed by {degrees[steps[0] + 1]:g}. Every multipole "
            "must be there once, so interpolate a binned table first.",
        )
    start = degrees[0]
    if start not in (0, 1, 2) or not 2 < degrees[-1] <= _HIGHEST_MULTIPOLE:
        raise InputError(
            path,
            f"l runs from {start:g} to {degrees[-1]:g}, but must start at 0, 1 or 2 and go on.",
        )
    values = np.concatenate([np.full(int(start), below), values])
    if (blank := np.flatnonzero(~np.isfinite(values[2:]))).size:
        raise InputError(path, f"there is no number at l = {2 + blank[0]}.")
    return np.where(np.isfinite(values), values, below)

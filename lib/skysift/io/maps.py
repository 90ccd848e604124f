"""A user's map, noise and mask, in µK and on the same pixels."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import healpy as hp
import numpy as np

from skysift.arrays import Bools, Floats
from skysift.io.columns import refuse_rivals
from skysift.io.errors import InputError
from skysift.io.healpix_file import HealpixFile
from skysift.io.provenance import ColumnUse, note
from skysift.io.units import INVERSE_VARIANCE, TEMPERATURE, VARIANCE, Dimension

_TEMPERATURES = ("TEMPERATURE", "I_STOKES", "I", "T", "TEMP", "SIGNAL", "MAP")
_HITS = ("N_OBS", "NOBS", "HITS", "HIT", "N_HITS", "NHITS")
_MASKS = ("MASK", "TMASK")
# Each form of noise is the rms to some power.
_NOISE_POWERS = (
    dict.fromkeys(("RMS", "SIGMA", "I_RMS", "NOISE", "SERROR"), 1)
    | dict.fromkeys(("II_COV", "VARIANCE", "VAR", "II", "COV"), 2)
    | dict.fromkeys(("IVAR", "INVVAR", "INV_VAR"), -2)
)
_NOISE_FORMS = {
    1: ("rms", TEMPERATURE),
    2: ("variance", VARIANCE),
    -2: ("inverse variance", INVERSE_VARIANCE),
}


def read_temperature(
    file: HealpixFile,
    column: str | None = None,
    unit: str | None = None,
    dimension: Dimension = TEMPERATURE,
) -> Floats:
    """Give a temperature map, by default in µK. `unit` stands in where the file gives none."""
    name = file.choose("temperature", _TEMPERATURES, column, "--column")
    stated = file.unit_of(name)
    scale = dimension.scale(
        file.path, "temperature", name, stated=stated, given=unit, option="--unit"
    )
    return scale * file.read(name)


def has_hits_column(file: HealpixFile) -> bool:
    """Tell whether a map's own file holds hit counts."""
    return bool(file.among(_HITS))


def read_rms_from_hits(file: HealpixFile, sigma0: float, column: str | None = None) -> Floats:
    """Give σ₀ / √N_obs, with NaN where a pixel has no observation."""
    name = file.choose("hit counts", _HITS, column, "--noise-column")
    if name not in _HITS and any(d.factor(file.units[name]) for _, d in _NOISE_FORMS.values()):
        cause = f"column {name} is in {file.units[name]}, so it is not hit counts. Use --rms."
        raise InputError(file.path, cause)
    hits = _read_as(file, name, "hit counts")
    return sigma0 / np.sqrt(np.where(hits > 0, hits, np.nan))


def read_rms(
    file: HealpixFile,
    column: str | None = None,
    unit: str | None = None,
    map_unit: str | None = None,
) -> Floats:
    """Give each pixel's noise in µK from an rms, a variance or an inverse variance.

    Its name or a squared unit tells which. `map_unit` is what the user said of a map with no
    unit, and serves for noise with none either.
    """
    name = file.choose("rms or variance", list(_NOISE_POWERS), column, "--noise-column")
    if name in _HITS:
        raise InputError(file.path, f"column {name} holds hit counts. Give --hits and --sigma0.")
    stated = file.unit_of(name) if len(file.units) == 1 else file.units[name]
    by_unit = [p for u in (stated, unit or "") for p, (_, d) in _NOISE_FORMS.items() if d.factor(u)]
    by_name = _NOISE_POWERS.get(name, 1)
    power = [*by_unit, by_name][0]
    if by_name not in (1, power):
        raise InputError(
            file.path,
            f"column {name} is named as the {_NOISE_FORMS[by_name][0]}, but is in "
            f"{stated or unit}, like the {_NOISE_FORMS[power][0]}. Correct its name or its unit.",
        )
    if not (unit or stated) and map_unit:
        unit = map_unit if power == 1 else f"{map_unit}^{power}"
    meaning, dimension = _NOISE_FORMS[power]
    scale = dimension.scale(
        file.path, meaning, name, stated=stated, given=unit, option="--rms-unit"
    )
    values = file.read(name)
    return (scale * np.where(values > 0, values, np.nan)) ** (1 / power)


def read_template(file: HealpixFile) -> Floats:
    """Give a foreground template. Its unit does not matter, as its amplitude is free."""
    return _read_as(file, file.choose("template", _TEMPERATURES, None, ""), "template")


def has_noise_column(file: HealpixFile) -> bool:
    """Tell whether a map's own file holds an rms, a variance or an inverse variance."""
    return bool(file.among(list(_NOISE_POWERS)))


def read_mask(
    file: HealpixFile, nside: int, column: str | None = None, threshold: float | None = None
) -> Bools:
    """Give a mask at `nside`, true where a pixel is kept.

    A pixel of a coarser map is kept only if the mask keeps all of it.
    """
    name = file.choose("mask", _MASKS if column else _mask_names(file), column, "--mask-column")
    values = np.nan_to_num(_read_as(file, name, "mask"))
    if threshold is None and not np.isin(values, (0, 1)).all():
        raise InputError(
            file.path,
            f"the mask in {name} runs from {values.min():g} to {values.max():g}, with values other "
            "than 0 and 1. Give --mask-threshold, the least value of a pixel that is kept.",
        )
    kept = values >= (1 if threshold is None else threshold)
    if file.nside != nside:
        if not hp.isnsideok([file.nside, nside], nest=True).all():
            raise InputError(
                file.path, f"its nside {file.nside} does not nest in the map's {nside}."
            )
        kept = hp.ud_grade(kept.astype(np.float32), nside) == 1
    if not kept.any():
        raise InputError(file.path, f"the mask in {name} keeps no pixel at nside {nside}.")
    return kept


def require_one_frame(files: Sequence[HealpixFile]) -> None:
    """Raise `InputError` if two of a job's files say that they are in different frames."""
    for first, second in pairwise(file for file in files if file.frame):
        if first.frame != second.frame:
            cause = f"its frame is {second.frame}, but that of {first.path} is {first.frame}."
            raise InputError(second.path, cause)


def open_beside(path: Path, sky: HealpixFile, ordering: str | None = None) -> HealpixFile:
    """Open a file that goes with a map, refusing one on other pixels."""
    file = HealpixFile.open(path, ordering)
    if file.nside != sky.nside:
        raise InputError(path, f"its nside is {file.nside}, but that of {sky.path} is {sky.nside}.")
    return file


def _read_as(file: HealpixFile, column: str, meaning: str) -> Floats:
    note(ColumnUse(file.path.name, meaning, column))
    return file.read(column)


def _mask_names(file: HealpixFile) -> Sequence[str]:
    """WMAP keeps its mask in N_OBS, beside a TEMPERATURE that is blank or the same."""
    if file.among(_MASKS) or "N_OBS" not in file.units:
        return file.among(_MASKS) or _TEMPERATURES
    for name in file.among(_TEMPERATURES):
        values = np.nan_to_num(file.read(name))
        if values.any() and np.isin(values, (0, 1)).all() and np.any(values != file.read("N_OBS")):
            refuse_rivals(file.path, [name, "N_OBS"], "mask", "--mask-column")
    return ["N_OBS"]

"""A user's map of the radio sky, in the place of the Haslam map."""

from contextlib import suppress
from pathlib import Path

import healpy as hp
import numpy as np

from skysift.arrays import Floats
from skysift.io.errors import InputError
from skysift.io.healpix_file import HealpixFile
from skysift.io.maps import read_temperature
from skysift.io.units import BRIGHTNESS, FREQUENCY

_TO_GALACTIC = {"equatorial": "CG", "ecliptic": "EG"}


def read_radio_sky(
    path: Path,
    nside: int,
    frequency: float,
    *,
    column: str | None = None,
    unit: str | None = None,
    ordering: str | None = None,
) -> Floats:
    """Give a HEALPix map in kelvin, Galactic and in RING order. No frame stated means Galactic.

    Raises
    ------
    InputError
        If the map is not a temperature at every pixel, or says that it is not at `frequency` MHz.
    """
    try:
        file = HealpixFile.open(path, ordering)
        sky = read_temperature(file, column, unit, BRIGHTNESS)
    except InputError as error:  # here the options are settings in the instrument's file
        raise InputError(path, error.args[1].replace(" --", " sky.")) from None
    if (stated := file.header.get("FREQ")) and not _could_be(str(stated), frequency):
        raise InputError(
            path, f"its FREQ is {stated}, but it would be taken for {frequency:g} MHz."
        )
    if blank := np.count_nonzero(~(sky >= 0)):
        raise InputError(path, f"{blank} pixels are blank or negative. A beam needs the whole sky.")
    if not hp.isnsideok(file.nside, nest=True):
        raise InputError(path, f"its nside is {file.nside}, which is not a power of two.")
    if file.frame in _TO_GALACTIC:
        finer = hp.ud_grade(sky, 4 * nside)
        sky = hp.Rotator(coord=_TO_GALACTIC[file.frame]).rotate_map_pixel(finer)
    return hp.ud_grade(sky, nside)


def _could_be(card: str, frequency: float) -> bool:
    """Try a number with no unit in each unit. Words that are no frequency contradict nothing."""
    readings = []
    for unit in "", "Hz", "MHz", "GHz":
        with suppress(ValueError):
            readings.append(FREQUENCY.parse(card + unit))
    return not readings or bool(np.isclose(readings, frequency, rtol=0.02).any())

"""HEALPix maps in FITS tables: finding a column, and giving it as a full sky in RING order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import healpy as hp
import numpy as np

from skysift.arrays import Floats
from skysift.cmb.observation import BLANK, MAX_NSIDE
from skysift.io.columns import refuse_rivals
from skysift.io.errors import InputError
from skysift.io.fits_file import cells_in, open_fits
from skysift.io.units import stated_unit

_INDICES = ("PIXEL", "PIXELS", "PIX", "IPIX", "HPXPIX", "HEALPIX")
_FRAMES = {"G": "Galactic", "C": "equatorial", "Q": "equatorial", "E": "ecliptic"}
_FRAME_NAMES = {"EQU": "equatorial", "ICR": "equatorial", "FK5": "equatorial"}


@dataclass(frozen=True)
class HealpixFile:
    """What a file's header says of its maps.

    Attributes
    ----------
    frame
        "Galactic", "equatorial", "ecliptic", or "" if the file does not say.
    units
        The unit of each column, by its name in capitals.
    index
        The column of pixel numbers, or "" if the rows are every pixel in order.
    header
        Every card's value.
    """

    path: Path
    nside: int
    nested: bool
    frame: str
    units: dict[str, str]
    index: str
    header: dict[str, Any]

    @classmethod
    def open(cls, path: Path, ordering: str | None = None) -> HealpixFile:
        """Read the header alone. `ordering` stands in where it gives none."""
        with open_fits(path, "a HEALPix table", header_only=True) as [(table, header)]:
            units = {column.name.upper(): stated_unit(column.unit) for column in table.columns}
            indices = [c.name.upper() for c in table.columns if _is_index(c.name.upper(), c.dtype)]
            cells, size = cells_in(table), float(header.get("NSIDE") or 0)
        explicit = str(header.get("INDXSCHM", "")).strip().upper() == "EXPLICIT"
        index = indices[0] if indices else next(iter(units)) * explicit
        nside = round(size if size or index else (cells / 12) ** 0.5)
        if nside < 1 or size % 1 or not (index or cells == 12 * nside**2):
            raise InputError(path, f"its {cells} values and NSIDE card do not make a HEALPix map.")
        if nside > MAX_NSIDE:
            raise InputError(path, f"its nside is {nside}, and the limit is {MAX_NSIDE}.")
        order = str(header.get("ORDERING") or ordering or "").strip().upper()
        if order not in ("RING", "NEST", "NESTED"):
            cause = f"its ORDERING is {order}" if order else "its header has no ORDERING"
            raise InputError(path, f"{cause}. Say RING or NESTED, in the header or by --ordering.")
        if order != "RING" and not hp.isnsideok(nside, nest=True):
            raise InputError(path, f"a NESTED map's nside is a power of two, not {nside}.")
        systems = [str(header.get(card, "")).strip().upper() for card in ("COORDSYS", "SKYCOORD")]
        frames = {_FRAME_NAMES.get(s[:3]) or _FRAMES.get(s[:1], "") for s in systems} - {""}
        if len(frames) > 1:
            raise InputError(path, f"its COORDSYS is {systems[0]}, but its SKYCOORD {systems[1]}.")
        units.pop(index, None)
        return cls(path, nside, order != "RING", "".join(frames), units, index, header)

    @property
    def simulated(self) -> bool:
        """Whether the header's SIMULATE card is true."""
        return self.header.get("SIMULATE") is True

    def unit_of(self, column: str) -> str:
        """Give the unit of a column of temperatures, for which the header's BUNIT may stand in."""
        return self.units[column] or stated_unit(self.header.get("BUNIT"))

    def among(self, names: Sequence[str]) -> list[str]:
        """List the columns that have one of `names`."""
        return [name for name in self.units if name in names]

    def choose(self, what: str, names: Sequence[str], chosen: str | None, option: str) -> str:
        """Give the column that is `chosen`, or else the one with a usual name, or the only one."""
        found = self.among([chosen.upper()] if chosen else names)
        if not found and not chosen and len(self.units) == 1:
            found = list(self.units)
        if not found:
            cause = f"it has no column {chosen}" if chosen else f"no column is clearly the {what}"
            remedy = (
                f"Name one of {', '.join(self.units)} by {option}" if option else "Save it alone"
            )
            raise InputError(self.path, f"{cause}. {remedy}.")
        refuse_rivals(self.path, found, what, option)
        return found[0]

    def read(self, column: str) -> Floats:
        """Give a column as a full sky in RING order, with NaN in blank and absent pixels."""
        with open_fits(self.path, "a HEALPix table") as [(table, header), *_]:
            values = np.array(table.data[column], dtype=float).ravel()
            pixels = np.array(table.data[self.index], dtype=int).ravel() if self.index else None
        blank = ~(np.abs(values) < BLANK)  # UNSEEN too, even after a change of unit
        if isinstance(marker := header.get("BAD_DATA"), float | int):
            blank |= np.isclose(values, marker, rtol=1e-6, atol=0)
        values[blank] = np.nan
        if pixels is not None:
            values = self._full_sky(pixels, values)
        return hp.reorder(values, n2r=True) if self.nested else values

    def _full_sky(self, pixels: Any, values: Floats) -> Floats:
        full = np.full(12 * self.nside**2, np.nan)
        distinct = np.unique(pixels)
        if distinct.size != values.size or np.any((distinct < 0) | (distinct >= full.size)):
            cause = f"{self.index} must list distinct pixels of nside {self.nside}."
            raise InputError(self.path, cause)
        full[pixels] = values
        return full


def _is_index(name: str, dtype: np.dtype[Any]) -> bool:
    return name in _INDICES or (name == "INDEX" and dtype.base.kind in "iu")  # or a spectral one

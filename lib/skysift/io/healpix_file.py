"""HEALPix maps in FITS tables: finding a column, and giving it as a full sky in RING order."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import healpy as hp
import numpy as np
from astropy.io import fits
from astropy.utils.exceptions import AstropyWarning

from skysift.arrays import Floats
from skysift.cmb.observation import BLANK, MAX_NSIDE
from skysift.io.errors import InputError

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
    simulated
        Whether the header's SIMULATE card is true.
    """

    path: Path
    nside: int
    nested: bool
    frame: str
    units: dict[str, str]
    simulated: bool
    partial: bool

    @classmethod
    def open(cls, path: Path, ordering: str | None = None) -> HealpixFile:
        """Read the header alone. `ordering` stands in where it gives none."""
        with open_table(path, "a HEALPix table", header_only=True) as (table, header):
            units = {column.name.upper(): column.unit or "" for column in table.columns}
            cells = header["NAXIS2"] * max(getattr(c.format, "repeat", 1) for c in table.columns)
        partial = "PIXEL" in units
        nside = header.get("NSIDE") or (0 if partial else round((cells / 12) ** 0.5))
        if not isinstance(nside, int) or nside < 1 or not (partial or cells == 12 * nside**2):
            raise InputError(path, f"its {cells} values and NSIDE card do not make a HEALPix map.")
        if nside > MAX_NSIDE:
            raise InputError(path, f"its nside is {nside}, and the limit is {MAX_NSIDE}.")
        order = str(header.get("ORDERING") or ordering or "").strip().upper()
        if order not in ("RING", "NEST", "NESTED"):
            cause = f"its ORDERING is {order}" if order else "its header has no ORDERING"
            raise InputError(path, f"{cause}. Say RING or NESTED, in the header or by --ordering.")
        if order != "RING" and not hp.isnsideok(nside, nest=True):
            raise InputError(path, f"a NESTED map's nside is a power of two, not {nside}.")
        system = str(header.get("COORDSYS", "")).strip().upper()
        frame = _FRAME_NAMES.get(system[:3]) or _FRAMES.get(system[:1], "")
        units.pop("PIXEL", None)
        return cls(
            path, nside, order != "RING", frame, units, header.get("SIMULATE") is True, partial
        )

    def find(self, names: Sequence[str]) -> str | None:
        """Give the first of `names` that is a column."""
        return next((name for name in names if name in self.units), None)

    def choose(self, what: str, names: Sequence[str], chosen: str | None, option: str) -> str:
        """Give the column that is `chosen`, or else one of the usual `names`, or the only one."""
        found = self.find([chosen.upper()] if chosen else names)
        if not found and not chosen and len(self.units) == 1:
            (found,) = self.units
        if not found:
            cause = f"it has no column {chosen}" if chosen else f"no column is clearly the {what}"
            raise InputError(
                self.path, f"{cause}. Name one of {', '.join(self.units)} by {option}."
            )
        return found

    def read(self, column: str) -> Floats:
        """Give a column as a full sky in RING order, with NaN in blank and absent pixels."""
        with open_table(self.path, "a HEALPix table") as (table, header):
            values = np.array(table.data[column], dtype=float).ravel()
            pixels = np.array(table.data["PIXEL"], dtype=int).ravel() if self.partial else None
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
            raise InputError(self.path, f"PIXEL must list distinct pixels of nside {self.nside}.")
        full[pixels] = values
        return full


@contextmanager
def open_table(path: Path, wanted: str, *, header_only: bool = False) -> Iterator[tuple[Any, Any]]:
    """Open a FITS file's first table, with a header that also has the primary header's cards."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AstropyWarning)
            warnings.filterwarnings("error", ".*truncated", AstropyWarning)
            # Only a gzipped file that is read to its end has its checksum tested.
            with fits.open(path, decompress_in_memory=not header_only) as file:
                tables = (h for h in file if type(h) in (fits.BinTableHDU, fits.TableHDU))
                table = next(tables, None)
                if table is None:
                    raise InputError(path, f"this is an image, and {wanted} is wanted.")
                cards = [*file[0].header.cards, *table.header.cards]
                for card in cards:
                    card.verify("silentfix+ignore")
                yield table, {card.keyword: card.value for card in cards}
    except InputError:
        raise
    except (OSError, EOFError, TypeError, ValueError, AstropyWarning, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"this is not a whole FITS file ({error})"
        raise InputError(path, f"{cause}.") from None

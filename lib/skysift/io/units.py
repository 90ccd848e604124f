"""Units as files and people spell them. astropy knows their sizes."""

import math
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import astropy.units

from skysift.io.errors import InputError
from skysift.io.provenance import ColumnUse, note

# Case is ignored, as FITS writers often lose it and no sky is measured in megakelvin or millihertz.
_USUAL = "K", "mK", "uK", "Hz", "kHz", "MHz", "GHz", "deg", "degree", "arcmin", "arcsec", "rad"
_SPELLINGS = {unit.lower(): unit for unit in _USUAL}
_SPELLINGS |= {"millik": "mK", "muk": "uK", "microk": "uK", "'": "arcmin"}
_SPELLINGS |= {"degrees": "deg", "radians": "rad"}
_THERMODYNAMIC = r"thermo(dynamic)?|cmb|[\s_,(){}\[\]\\]"
_NO_UNIT = re.compile(r"\s*(unknown|none|n/a|-*)\s*(\^2)?\s*", re.I)
_SOME_UNIT = re.compile(r"rj|antenna|jy|db|count", re.I)
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)")


@dataclass(frozen=True)
class Dimension:
    """A kind of quantity, the unit that skysift keeps it in, and words that do not alter a unit."""

    name: str
    kept_in: str
    usual: str
    ignored: str = _THERMODYNAMIC

    def factor(self, unit: str) -> float | None:
        """Give the number that turns a value in `unit` into ours, or None if there is none."""
        try:
            return float(f"{_parsed(unit, self.ignored).to(self.kept_in):.15g}")
        except ValueError:
            return None

    def parse(self, quantity: str) -> float:
        """Read a positive number with its unit, such as ``6.926mK``."""
        match = _QUANTITY.fullmatch(quantity)
        if not match or not 0 < float(match[1]) < math.inf:
            raise ValueError(f"{quantity!r} is not a positive number followed by {self.usual}")
        if not (factor := self.factor(match[2])):
            raise ValueError(self._fault(match[2]))
        return float(match[1]) * factor

    def scale(
        self,
        path: Path,
        meaning: str,
        column: str,
        *,
        stated: str,
        given: str | None,
        option: str,
        default: str = "",
    ) -> float:
        """Give a column's factor from the unit that its file states, or else the user's.

        Raises
        ------
        InputError
            If there is no such unit, or the two disagree. `option` is how the user gives one.
        """
        unit = given or stated or default
        if not (factor := self.factor(unit)):
            advice = f"by {option}" if given else "in the file"
            advice += f" or by {option}" * bool(option and not given and not is_unit(stated))
            raise InputError(path, f"column {column}: {self._fault(unit)}, {advice}.")
        if is_unit(stated) and self.factor(stated) != factor:
            raise InputError(path, f"column {column} is in {stated}, but {option} says {given}.")
        origin = "option" if given else "file" if stated else "assumed"
        note(ColumnUse(path.name, meaning, column, unit, origin))
        return factor

    def _fault(self, unit: str) -> str:
        problem = f"{unit!r} is not a unit of {self.name}" if unit else "there is no unit"
        return f"{problem}; use {self.usual}"


def stated_unit(text: object) -> str:
    """Give a file's unit as text, or "" where it only says that it knows none."""
    return "" if _NO_UNIT.fullmatch(str(text)) else str(text).strip()


def is_unit(text: str) -> bool:
    """Tell a unit, which no option may override, from words that mean nothing to us."""
    unknown = isinstance(_parsed(text, _THERMODYNAMIC), astropy.units.UnrecognizedUnit)
    return bool(text and (not unknown or _SOME_UNIT.search(text)))


def _parsed(text: str, ignored: str) -> astropy.units.UnitBase:
    plain = unicodedata.normalize("NFKC", text).replace("μ", "u").replace("Μ", "u")
    plain = re.sub(r"-?kelvins?", "K", re.sub(ignored, "", plain, flags=re.I), flags=re.I)
    plain = re.sub(r"[A-Za-z']+", lambda word: _SPELLINGS.get(word[0].lower(), word[0]), plain)
    return astropy.units.Unit(plain, parse_strict="silent")


# At radio frequencies a thermodynamic kelvin and a Rayleigh-Jeans one are the same.
BRIGHTNESS = Dimension("temperature", "K", "K, mK or uK", f"rj|antenna|{_THERMODYNAMIC}")
TEMPERATURE = Dimension("thermodynamic temperature", "uK", "K, mK or uK")
VARIANCE = Dimension("squared temperature", "uK2", "K^2, mK^2 or uK^2")
INVERSE_VARIANCE = Dimension("inverse variance", "uK-2", "K^-2, mK^-2 or uK^-2")
FREQUENCY = Dimension("frequency", "MHz", "Hz, kHz, MHz or GHz")
ANGLE = Dimension("angle", "deg", "deg, arcmin or arcsec")

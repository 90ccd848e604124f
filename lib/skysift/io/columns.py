"""The named columns or arrays of a user's file, whatever its format, and choosing among them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from skysift.arrays import Floats
from skysift.io.errors import InputError
from skysift.io.provenance import ColumnUse, note
from skysift.io.units import Dimension

UNIT = r"[muµμ]?K|[kMG]?Hz"

# Brackets round a number, as in a printed list of frequencies, hold no unit.
_NAME_AND_UNIT = re.compile(r"([^\[(]*)[\[(](?![\d.]+[\])]|np\.)([^\])]*)[\])]")
_OF_MULTIPOLE = re.compile(r"\((l|ell|ℓ)\)")
_UNIT_AS_SUFFIX = re.compile(rf"(.+?)(?:[\s_]in)?[\s_/]((?:{UNIT})(?:\^?2)?|deg|rad|dBi?)", re.I)
# "in mK" says what the numbers are, and "5 mK" does not.
_MENTION = re.compile(
    rf"(?<![^\W_])(?<!\d )(?:(?:{UNIT})(?:\^2)?|(?i:m\w+-?kelvins?|radians))(?![^\W_])"
)


@dataclass(frozen=True, eq=False)
class Column:
    """A column or an array, which is read only when it is wanted. `unit` is "" if it has none."""

    path: Path
    name: str
    unit: str
    read: Callable[[], Any]

    @cached_property
    def key(self) -> str:
        """The name without its unit, case or punctuation."""
        return key_of(self.name)

    def texts(self) -> Any:
        """Give the values as text."""
        return as_text(self.read())

    def numbers(self) -> Floats:
        """Give the values as real numbers, with NaN for an empty or masked one."""
        values = np.ma.asarray(self.read())
        if values.dtype.kind not in "fiub":
            raise InputError(self.path, f"{self.name!r} holds {values.dtype}, not real numbers.")
        return np.asarray(values.astype(float, copy=False).filled(np.nan))

    def used_as(self, meaning: str) -> Column:
        """Record what a column that has no unit is taken for."""
        note(ColumnUse(self.path.name, meaning, self.name))
        return self


@dataclass(frozen=True)
class Columns:
    """A file's columns. Those with no name have their number from 1 in its place.

    Attributes
    ----------
    remarks
        Its titles, comments and other free text.
    form
        "text", "FITS", or "arrays" for a file that is not a table.
    """

    path: Path
    columns: Sequence[Column]
    remarks: Sequence[str] = ()
    form: Literal["text", "FITS", "arrays"] = "text"

    @property
    def listing(self) -> str:
        """The first names, for a message."""
        return f"It has {', '.join(repr(column.name) for column in self.columns[:20])}"

    def named(self, name: str) -> Column:
        """Give the column that a user chose, by its name or its number from 1."""
        found = [column for column in self.columns if column.name == name]
        found = found or [column for column in self.columns if column.key == key_of(name)]
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        if len(found) != 1:
            count = f"{len(found)} columns are named" if found else "there is no column"
            raise InputError(self.path, f"{count} {name!r}. {self.listing}.")
        return found[0]

    def find(self, keys: Collection[str], meaning: str, option: str = "") -> Column | None:
        """Give the column that has one of the usual `keys`, refusing two that could be it."""
        present = {column.key for column in self.columns} & set(keys)
        found = [c for c in self.columns if {c.key, c.key.rstrip(".0123456789")} & present]
        refuse_rivals(self.path, [column.name for column in found], meaning, option)
        return found[0] if found else None

    def without(self, taken: Collection[Column]) -> Columns:
        """Leave some columns out."""
        return replace(self, columns=[column for column in self.columns if column not in taken])

    def scale(
        self,
        column: Column,
        meaning: str,
        dimension: Dimension,
        *,
        given: str | None = None,
        option: str = "",
        default: str | None = None,
    ) -> float:
        """Give `Dimension.scale`, but assume no unit that the file's remarks put in doubt."""
        default = default or dimension.kept_in
        for unit in [] if column.unit or given else _MENTION.findall("\n".join(self.remarks)):
            if dimension.factor(unit) not in (None, dimension.factor(default)):
                raise InputError(
                    self.path,
                    f"it mentions {unit}, but {column.name!r} has no unit and would be taken for "
                    f"{default}. Put the unit in brackets after that name"
                    f"{f', or give it by {option}' * bool(option)}.",
                )
        units = {"stated": column.unit, "option": option, "default": default}
        return dimension.scale(self.path, meaning, column.name, given=given, **units)


def refuse_rivals(path: Path, names: Sequence[str], meaning: str, option: str) -> None:
    """Raise `InputError` if more than one column could have a meaning."""
    if len(names) > 1:
        remedy = f"Choose one by {option} NAME" if option else "Rename or remove one"
        listed = " and ".join(map(repr, names[:6]))
        raise InputError(path, f"{listed} could each be the {meaning}. {remedy}.")


def as_text(given: Any) -> Any:
    """Give an array's values as text, with "" for a masked one."""
    values = np.ma.asarray(given)
    cells = [
        v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values.data.flat
    ]
    return np.where(values.mask, "", np.array(cells, dtype=str).reshape(values.shape))


def as_remarks(metadata: Mapping[str, Any]) -> list[str]:
    """Write each entry of a file's metadata as a line."""
    texts = {key: as_text(np.array(value, dtype=object)) for key, value in metadata.items()}
    return [f"{key}: {' '.join(text.flat)}" for key, text in texts.items()]


def split_unit(heading: str) -> tuple[str, str]:
    """Split a column's heading into its name and its unit, which is "" if there is none."""
    heading = _OF_MULTIPOLE.sub(r"\1", heading)
    match = _NAME_AND_UNIT.fullmatch(heading) or _UNIT_AS_SUFFIX.fullmatch(heading)
    return (match[1].strip(), match[2].strip()) if match else (heading, "")


def key_of(heading: str) -> str:
    """Reduce a heading to what tells it from others."""
    return re.sub(r"^\d+:|[\s_-]", "", split_unit(heading)[0].casefold())

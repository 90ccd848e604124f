"""Finding the table in text as people and spreadsheets write it, which astropy's readers cannot."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

from skysift.arrays import Floats
from skysift.io.columns import UNIT, Column, Columns, key_of, split_unit
from skysift.io.errors import InputError
from skysift.io.units import is_unit, stated_unit

_SEPARATORS = (";", "\t", "|", ",", " ")
_COMMENT = re.compile(r'^[\s"]*[#%!]+ *')
_LINES_SAMPLED = 200
_CHARACTERS_SAMPLED = 200_000
_BLANKS = {"", "-", "--", "na", "n/a", "#n/a", "null", "none"}
_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d[\d.,]*(?<!,)|[.,]\d+)(?:[ed][-+−]?\d+)?|nan|inf|infinity)", re.I
)
_SPREADSHEET_ERROR = re.compile(r'[\s"]*#(?:N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)', re.I)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_UNIT_ALONE = re.compile(rf"[\[(]?(?:{UNIT})(?:\^?2)?[\])]?", re.I)
_WORD = re.compile(r'"[^"]*"|[^\s\[(]+(?:\s*[\[(][^\])]*[\])](?:\^2)?)?|\S+')


@dataclass(frozen=True, eq=False)
class _TextColumn(Column):
    line_numbers: Sequence[int]
    has_decimal_commas: Callable[[], bool]

    def numbers(self) -> Floats:
        try:
            return np.array(self.read(), dtype=float)
        except ValueError:
            return np.array(list(map(self._number, self.read(), self.line_numbers, strict=True)))

    def _number(self, cell: str, line: int) -> float:
        if cell.lower() in _BLANKS:
            return np.nan
        if "," in cell and not self.has_decimal_commas():
            raise InputError(
                self.path,
                f"line {line}: the comma in {cell!r} may mark decimals or thousands. "
                "Write the numbers with one decimal mark and no thousands separator.",
            )
        try:
            return float(cell.lower().replace(",", ".").replace("−", "-").replace("d", "e"))
        except ValueError:
            raise InputError(self.path, f"line {line}: {cell!r} is not a number.") from None


def text_columns(path: Path, text: str, expected: Collection[str]) -> Columns:
    """Read a table separated by commas, semicolons, tabs, bars or spaces.

    Raises
    ------
    InputError
        If there are no numbers, or a row has more or fewer cells than the rest.
    """
    lines = {n: line for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;|"\x1a')}
    content = {number: line for number, line in lines.items() if not _is_comment(line)}
    sampled = np.clip(_CHARACTERS_SAMPLED * len(lines) // (len(text) + 1), 5, _LINES_SAMPLED)
    sample = list(content.values())[:: 1 + len(content) // sampled]
    separator, width = _layout(path, sample)
    # Spreadsheets pad lines with empty cells.
    rows = {number: _trimmed(_split(line, separator), width) for number, line in content.items()}
    typical = [cells for line in sample if len(cells := _split(line, separator)) == width]
    start = _first_row(rows, [_mostly_numbers(cells) for cells in zip(*typical, strict=True)])
    rows = {number: cells for number, cells in rows.items() if number >= start}
    for number, cells in rows.items():
        if len(cells) != width:
            raise InputError(path, f"line {number} has {len(cells)} cells, but most have {width}.")

    @cache
    def has_decimal_commas() -> bool:
        numbers = [cell for row in rows.values() for cell in row if _NUMBER.fullmatch(cell)]
        decimal = any("," in cell and not _GROUPED.fullmatch(cell) for cell in numbers)
        return decimal and not any("." in cell for cell in numbers)

    remarks = {number: line for number, line in lines.items() if number not in rows}
    names, units = _take_heading(remarks, start, separator, width, expected)
    if any(names) and not names[0]:
        names[0] = "index"  # as pandas writes it
    line_numbers = list(rows)
    columns: list[Column] = []
    for name, unit, *cells in zip(names, units, *rows.values(), strict=True):
        own = stated_unit(split_unit(name)[1])
        if own and unit and own != unit:
            raise InputError(path, f"{name!r} has the unit {unit} below it.")
        if name or any(cells):
            details = own or unit, cells.copy, line_numbers, has_decimal_commas
            columns.append(_TextColumn(path, name or str(len(columns) + 1), *details))
    return Columns(path, columns, list(remarks.values()))


def _first_row(rows: dict[int, list[str]], numeric: list[bool]) -> int:
    corner, *below = [cells[0] for cells in list(rows.values())[:3]]
    counted = not _NUMBER.fullmatch(corner) and below in (["0", "1"], ["1", "2"])
    if counted or (corner in ("", "Unnamed: 0") and below and all(map(str.isdecimal, below))):
        rows = dict(list(rows.items())[1:])  # a header, perhaps of numbers, over numbered rows
    return next((n for n, cells in rows.items() if _starts_data(cells, numeric)), min(rows))


def _take_heading(
    remarks: dict[int, str], start: int, separator: str, width: int, expected: Collection[str]
) -> tuple[list[str], list[str]]:
    """Take the names and any row of units out of the lines above the numbers.

    Either may be a comment, with a separator of its own.
    """
    fitting: dict[int, list[str]] = {}
    for number in [number for number in remarks if number < start]:
        line = _COMMENT.sub("", remarks[number])
        ways = (_trimmed(_split(line, mark), width) for mark in (separator, *_SEPARATORS))
        if cells := next((cells for cells in ways if len(cells) == width), None):
            fitting[number] = cells
    of_units = [n for n, cells in fitting.items() if _are_units(cells, _is_comment(remarks[n]))]

    def likeness(number: int) -> tuple[int, bool, int]:
        known = sum(key_of(cell) in expected for cell in fitting[number])
        return known, not _is_comment(remarks[number]), number

    header = max(
        (n for n in fitting if n not in of_units or likeness(n)[0]), key=likeness, default=0
    )
    unit_row = next((number for number in of_units if number > header), 0)
    remarks.pop(header, None)
    remarks.pop(unit_row, None)
    units = [stated_unit(cell.strip("[]()")) for cell in fitting.get(unit_row, [""] * width)]
    return fitting.get(header, [""] * width), units


def _are_units(cells: list[str], in_comment: bool) -> bool:
    """Tell a row of units from a comment that mentions one, with a word for each column."""
    units = [stated_unit(cell.strip("[]()")) for cell in cells]
    only_units = all(
        is_unit(unit) and not _NUMBER.fullmatch(unit) for unit in units if unit not in ("", "1")
    )
    return any(map(_UNIT_ALONE.fullmatch, cells)) and (only_units or not in_comment)


def _is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line)) and not _SPREADSHEET_ERROR.match(line)


def _layout(path: Path, lines: list[str]) -> tuple[str, int]:
    """Choose the separator that makes the most lines into rows of numbers, and their width."""
    best = (False, 0, 0, " ", 0)
    for separator in _SEPARATORS:
        rows = [
            cells for line in lines if _could_be_row(cells := _split(line, separator), separator)
        ]
        for width, count in Counter(map(len, rows)).most_common(1):
            words = sum(not _is_number_or_blank(cell) for cells in rows for cell in cells)
            candidate = (width > 1, count, -words, separator, width)
            best = max(best, candidate, key=lambda layout: layout[:3])
    if not best[1]:
        raise InputError(path, "no table of numbers was found.")
    return best[3:]


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.split(" #")[0]
        if not any(mark in line for mark in '"[('):
            return line.split()
        return [word.strip('"') for word in _WORD.findall(line)]
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):  # raised if one cell is huge, as under the wrong separator
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _trimmed(cells: list[str], least: int = 0) -> list[str]:
    while len(cells) > least and not cells[-1]:
        cells = cells[:-1]
    return cells


def _could_be_row(cells: list[str], separator: str) -> bool:
    """Labels may outnumber the numbers, except between spaces, where that is prose."""
    return _mostly_numbers(cells) or (separator != " " and any(map(_NUMBER.fullmatch, cells)))


def _is_number_or_blank(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _BLANKS


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in _BLANKS]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
    return numbers > 0 and 2 * numbers >= len(filled)


def _starts_data(cells: list[str], numeric: list[bool]) -> bool:
    """Tell a first row from a title. A damaged row of numbers counts, so that it is reported."""
    if all(map(_is_number_or_blank, cells)):
        return _mostly_numbers(cells)
    return len(cells) == len(numeric) and _mostly_numbers(list(compress(cells, numeric)))

"""The frequencies that a training set's header or comments list."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skysift.arrays import Floats
from skysift.io.spectra import in_megahertz
from skysift.io.units import FREQUENCY

_VALUE = r"\d+\.?\d*(?:e[-+]?\d+)?"
_LISTED = re.compile(
    rf"(?:(?<![\w.])(?:(?:f|nu|freq|T)_?)?|_(?={_VALUE}[kMG]?Hz))({_VALUE})", re.IGNORECASE
)
_IN_HERTZ = 1e6  # numbers above this are in Hz, as no radio spectrum has them in another unit


def listed_frequencies(path: Path, lines: Sequence[str], count: int | None) -> Floats | None:
    """Read the first line that lists `count` numbers, unless they only number the columns.

    The list may follow a label and a colon, or be wrapped over all the lines after the first.
    With no `count`, any list will do.
    """
    for line in [*lines, " ".join(lines[1:])]:
        numbers = np.array(_LISTED.findall(re.split("[:=]", line)[-1]), dtype=float)
        if numbers.size == (count or max(numbers.size, 2)) and not counts_up(numbers):
            stated = "".join(re.findall("[kMG]?Hz", line, re.IGNORECASE)[:1])
            default = "Hz" if numbers.min() > _IN_HERTZ else "MHz"
            factor = FREQUENCY.scale(
                path,
                "frequency",
                "the header",
                stated=stated,
                given=None,
                option="",
                default=default,
            )
            return in_megahertz(path, numbers, factor)
    return None


def counts_up(numbers: Floats) -> bool:
    """Tell whether numbers only count rows or columns, perhaps after a column of labels."""
    return numbers.size > 1 and numbers[0] in (0, 1, 2) and bool(np.all(np.diff(numbers) == 1))


def opens_with_heading(rows: Floats) -> bool:
    """Tell a first row of frequencies or column numbers, which rises or falls in even steps."""

    def evenly_stepped(row: Floats) -> bool:
        steps = np.diff(row)
        usual = np.median(steps) if steps.size > 2 else 0
        return bool(usual and np.mean(np.abs(steps / usual - 1) < 0.01) > 0.75)

    return len(rows) > 2 and evenly_stepped(rows[0]) and not any(map(evenly_stepped, rows[1:3]))

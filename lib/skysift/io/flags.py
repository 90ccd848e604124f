"""Columns that mark a spectrum's channels as good or bad."""

import re

import numpy as np

from skysift.arrays import Bools, Floats
from skysift.io.columns import Column
from skysift.io.errors import InputError

FLAG_KEYS = ("flag", "flags", "flagged")

_MEAN_BAD = (*FLAG_KEYS, "rfi", "rfiflag", "rfiflags", "isflagged", "masked", "bad", "isbad")
_LIKE_A_FLAG = re.compile("flag|mask|rfi")
_FEW = 0.25  # a mask that marks no more of the channels than this marks the bad ones
_WORDS = (
    dict.fromkeys(("true", "t", "yes", "y", "x", "1"), 1.0)
    | dict.fromkeys(("false", "f", "no", "n", "0"), 0.0)
    | {"": np.nan}
)


def may_be_flags(column: Column, channels: Column) -> bool:
    """Tell whether a column's name and its size beside `channels` forbid passing over it."""
    if is_mask_like(column):
        return np.shape(column.read())[-1] in np.shape(channels.read())
    return column.key in _MEAN_BAD


def is_mask_like(column: Column) -> bool:
    """Tell whether a column's name speaks of flags without saying which channels are bad."""
    return column.key not in _MEAN_BAD and bool(_LIKE_A_FLAG.search(column.key))


def flags_in(column: Column, *, keeps: bool = False, by_name: bool = False) -> Bools:
    """Give the channels that a column leaves out: those that it marks, unless it `keeps` those.

    A blank is no mark in a column that has no 0. In any other it is missing, and flags its channel.

    Raises
    ------
    InputError
        If the column was found `by_name` alone, and it is not clear which channels are bad.
    """
    try:
        marks = _marks(column.used_as("keep" if keeps else "flag"))
    except InputError as error:
        raise _unclear(column) if by_name else error from None
    blank = np.isnan(marks)
    if keeps:
        return blank | (marks == 0)
    flagged = marks != 0 if np.any(marks == 0) else ~blank
    if column.key in _MEAN_BAD:
        is_clear = column.key in FLAG_KEYS or not np.any(marks[~blank] % 1)
    else:
        is_clear = set(marks[~blank]) <= {0, 1} and bool(flagged.mean() <= _FEW)
    if by_name and not is_clear:
        raise _unclear(column)
    return flagged


def _unclear(column: Column) -> InputError:
    return InputError(
        column.path,
        f"{column.name!r} may mark the bad channels, the good ones, or neither. Say which by "
        f"--column flag {column.name}, --column keep {column.name} or --column flag none.",
    )


def _marks(column: Column) -> Floats:
    words = np.char.lower(np.char.strip(column.texts()))
    if set(words.flat) <= _WORDS.keys():
        return np.reshape([_WORDS[word] for word in words.flat], words.shape)
    return column.numbers()

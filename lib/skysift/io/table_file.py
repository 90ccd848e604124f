"""Opening a user's file of numbers by what it holds, whatever its name."""

from collections.abc import Collection
from pathlib import Path

from astropy.utils.data import get_readable_fileobj
from bs4.dammit import UnicodeDammit

from skysift.io.array_file import array_columns
from skysift.io.columns import Columns
from skysift.io.errors import InputError, reading
from skysift.io.fits_file import ecsv_columns, fits_columns
from skysift.io.text_table import text_columns

LARGEST_TEXT = 2**26
"""Bytes. Text takes ten times its size in memory."""

_NOT_READ = {b"\xd0\xcf": "an Excel workbook", b"PAR1": "Parquet", b"MATLAB ": "a MATLAB file"}


def open_columns(path: Path, expected: Collection[str] = ()) -> Columns:
    """Open text, ECSV or a FITS table, gzipped or not; or ``.npy``, ``.npz`` or HDF5.

    Where it has several tables, or several lines that could be its header, the `expected` keys
    pick one. The one array of a ``.npy`` file is named "curves".
    """
    opening = _content(path, 16)
    if opening.startswith(b"SIMPLE  ="):
        return fits_columns(path, expected)
    if opening.startswith(b"\x93NUMPY"):
        return array_columns(path, ".npy", expected)
    if opening.startswith(b"PK\x03\x04"):
        return array_columns(path, ".npz", expected)
    if opening.startswith(b"\x89HDF") or path.suffix.lower() in (".h5", ".hdf5", ".hdf"):
        return array_columns(path, "HDF5", expected)
    text = read_text(path)
    if text.startswith("# %ECSV"):
        return ecsv_columns(path, text)
    return text_columns(path, text, expected)


def read_text(path: Path) -> str:
    """Read text in UTF-8, or as Excel saves it: UTF-16 or Windows-1252."""
    content = _content(path, LARGEST_TEXT + 1)
    if len(content) > LARGEST_TEXT:
        cause = f"the limit for text is {LARGEST_TEXT >> 20} MB. Save it as .npz or HDF5."
        raise InputError(path, cause)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        kinds = [kind for start, kind in _NOT_READ.items() if content.startswith(start)]
        raise InputError(path, f"this is {[*kinds, 'not text'][0]}. Save it as CSV in UTF-8.")
    return "\n".join(text.splitlines())


def _content(path: Path, most: int) -> bytes:
    with (
        reading(path, "compressed"),
        path.open("rb") as file,
        get_readable_fileobj(file, encoding="binary") as stream,
    ):
        return stream.read(most)

"""Opening a user's file of numbers: text, ECSV, a FITS table, ``.npy``, ``.npz`` or HDF5."""

import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from astropy.utils.data import get_readable_fileobj
from astropy.utils.exceptions import AstropyWarning
from bs4.dammit import UnicodeDammit

from skysift.io.columns import Column, Columns, key_of, split_unit
from skysift.io.errors import InputError
from skysift.io.text_table import parse_text_table
from skysift.io.units import stated_unit

MOST_VALUES = 2**28
"""In any one array: 2 GB, or 17 times the paper's training set."""

LARGEST_TEXT = 2**26
"""Bytes. Text takes ten times its size in memory."""

_NOT_READ = {b"\xd0\xcf": "an Excel workbook", b"PAR1": "Parquet", b"MATLAB ": "a MATLAB file"}
_DAMAGE = OSError, ValueError, KeyError, TypeError, EOFError, AstropyWarning
_DAMAGED_ARCHIVE = zipfile.BadZipFile, zlib.error, lzma.LZMAError


def open_columns(path: Path, expected: Collection[str] = ()) -> Columns:
    """Open a file by what it holds, gzipped or not.

    Where it has several tables, or several lines that could be its header, the `expected` keys
    pick one. The one array of a ``.npy`` file is named "curves".
    """
    opening = _content(path, 16)
    if opening.startswith(b"SIMPLE  ="):
        return _from_fits(path, expected)
    if opening.startswith(b"\x93NUMPY"):
        return _from_arrays(path, ".npy")
    if opening.startswith(b"PK\x03\x04"):
        return _from_arrays(path, ".npz")
    if opening.startswith(b"\x89HDF") or path.suffix.lower() in (".h5", ".hdf5", ".hdf"):
        return _from_arrays(path, "HDF5")
    text = read_text(path)
    if not text.startswith("# %ECSV"):
        return parse_text_table(path, text, expected)
    with _reading(path, "ECSV"):
        return _from_astropy(path, text.splitlines(), "ascii.ecsv")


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


@contextmanager
def open_fits(path: Path, wanted: str, *, header_only: bool = False) -> Iterator[list[Any]]:
    """Open a FITS file's tables, each with a header that also has the primary header's cards."""
    from astropy.io import fits

    # Only a gzipped file that is read to its end has its checksum tested.
    with _reading(path, "FITS"), fits.open(path, decompress_in_memory=not header_only) as file:

        def tables() -> Iterator[tuple[Any, dict[str, Any]]]:
            for table in (h for h in file if type(h) in (fits.BinTableHDU, fits.TableHDU)):
                cards = [*file[0].header.cards, *table.header.cards]
                for card in cards:
                    card.verify("silentfix+ignore")
                yield table, {card.keyword: card.value for card in cards}

        if not (found := list(islice(tables(), 1 if header_only else None))):
            raise InputError(path, f"this is an image, and {wanted} is wanted.")
        yield found


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises over a damaged file into one message."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AstropyWarning)
            warnings.filterwarnings("error", ".*truncated", AstropyWarning)
            yield
    except InputError:
        raise
    except (*_DAMAGE, *_DAMAGED_ARCHIVE) as error:
        cause = f"this is not a whole {kind} file, or it is damaged ({error})"
        raise InputError(path, f"{getattr(error, 'strerror', None) or cause}.") from None


def _content(path: Path, most: int) -> bytes:
    with (
        _reading(path, "compressed"),
        path.open("rb") as file,
        get_readable_fileobj(file, encoding="binary") as stream,
    ):
        return stream.read(most)


def _from_fits(path: Path, expected: Collection[str]) -> Columns:
    with open_fits(path, "a table") as found:
        tables = [table for table, header in found if not _is_map(table, header)]
        if not tables:
            raise InputError(path, "it holds only a map, and a table is wanted.")
        likely = [t for t in tables if any(key_of(name) in expected for name in t.columns.names)]
        if len(likely) > 1:
            names = " and ".join(repr(table.name) for table in likely[:6])
            raise InputError(path, f"its tables {names} could each be meant. Save one alone.")
        return _from_astropy(path, (likely or tables)[0], "fits")


def _is_map(table: Any, header: Mapping[str, Any]) -> bool:
    return "ORDERING" in header and (12 * float(header.get("NSIDE", 0)) ** 2 == cells_in(table))


def cells_in(table: Any) -> int:
    """Count the values in a FITS table's longest column."""
    return table.header["NAXIS2"] * max(getattr(c.format, "repeat", 1) for c in table.columns)


def _from_astropy(path: Path, source: Any, form: str) -> Columns:
    from astropy.table import Table

    table = Table.read(source, format=form).copy()
    columns = [
        Column(path, c.info.name, stated_unit(c.info.unit) or split_unit(c.info.name)[1], c.copy)
        for c in table.itercols()
    ]
    return Columns(
        path,
        columns,
        [f"{key}: {value}" for key, value in table.meta.items()],
        "FITS" if form == "fits" else "text",
    )


def _from_arrays(path: Path, kind: str) -> Columns:
    """Take a unit from an array's name, its attributes, or an entry such as ``sigma_unit``."""
    with _arrays(path, kind) as (arrays, notes):
        notes |= {name: arrays[name][()] for name in arrays if re.search("units?$", name, re.I)}
        said = {key_of(name): _as_text(path, value) for name, value in notes.items()}
        names = [name for name in arrays if name not in notes]
    units = [[said.pop(key_of(name) + end, "") for end in ("unit", "units")] for name in names]
    columns = [
        Column(
            path,
            name,
            stated_unit(max(unit)) or split_unit(name)[1],
            partial(_array, path, kind, name),
        )
        for name, unit in zip(names, units, strict=True)
    ]
    return Columns(path, columns, list(said.values()), "arrays")


def _as_text(path: Path, value: Any) -> str:
    return " ".join(Column(path, "", "", lambda: value).texts().flat)


def _array(path: Path, kind: str, name: str) -> Any:
    with _arrays(path, kind) as (arrays, _):
        if (size := _size(arrays, name)) > MOST_VALUES:
            raise InputError(
                path, f"{name!r} has {size:,} values, and the limit is {MOST_VALUES:,}."
            )
        # A mapped file is copied, or a later edit would reach the job.
        return np.array(arrays[name], copy=kind == ".npy" or None)


def _size(arrays: Any, name: str) -> int:
    """Count an array's values without reading them."""
    if not isinstance(arrays, np.lib.npyio.NpzFile):
        return arrays[name].size or 0
    assert arrays.zip
    with arrays.zip.open(f"{name}.npy") as member:
        old = np.lib.format.read_magic(member) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        return int(np.prod(read(member)[0], dtype=object))


@contextmanager
def _arrays(path: Path, kind: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Give a file's arrays, unread, and the attributes that speak of units."""
    with _reading(path, kind):
        if kind == "HDF5":
            import h5py

            with h5py.File(path) as file:
                names: list[str] = []
                file.visit(names.append)
                arrays = {
                    name: file[name] for name in names if isinstance(file[name], h5py.Dataset)
                }
                notes = {
                    f"{split_unit(owner)[0]} {key}": holder.attrs[key]
                    for owner, holder in [("", file), *((name, file[name]) for name in names)]
                    for key in holder.attrs
                    if "unit" in key.lower()
                }
                yield arrays, notes
        elif kind == ".npy":
            yield {"curves": np.lib.format.open_memmap(path, mode="r")}, {}
        else:
            with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
                assert archive.zip
                if not all(member.endswith(".npy") for member in archive.zip.namelist()):
                    cause = "this is an Excel or other workbook, or a zip archive. Save it as CSV."
                    raise InputError(path, cause)
                yield archive, {}

"""Named arrays in ``.npy``, ``.npz`` and HDF5 files."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.io.errors import InputError
from skysift.io.text_table import find_name, split_unit

MOST_VALUES = 2**28
"""In any one array: 2 GB, or 17 times the paper's training set."""

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
_SUFFIXES = (".npy", ".npz", *HDF5_SUFFIXES)


def holds_arrays(path: Path) -> bool:
    """Tell a file of arrays from a text table, by its name."""
    return path.suffix.lower() in _SUFFIXES


@dataclass(frozen=True)
class ArrayFile:
    """A file of arrays, read one at a time in the way of a `TextTable`'s columns.

    A unit follows an array's name in brackets, or is its HDF5 attribute ``unit`` or ``units``.
    The one array of a ``.npy`` file is named "curves".
    """

    path: Path
    header: list[str]

    @classmethod
    def open(cls, path: Path) -> ArrayFile:
        """Read the arrays' names."""
        with _opened(path) as arrays:
            return cls(path, list(arrays))

    def find(self, *names: str) -> int | None:
        """Give the array with the first of `names` that is there, whatever its case and unit."""
        return find_name(self.path, self.header, names)

    def unit(self, column: int) -> str:
        """Give an array's unit, or ""."""
        name = self.header[column]
        if self.path.suffix.lower() in HDF5_SUFFIXES:
            with _opened(self.path) as arrays:
                attributes = arrays[name].attrs
                if (stated := attributes.get("unit", attributes.get("units"))) is not None:
                    return str(_as_text(np.ravel(stated))[0])
        return split_unit(name)[1]

    def texts(self, column: int) -> Any:
        """Give an array's values as text."""
        return _as_text(self._read(column))

    def numbers(self, column: int) -> Floats:
        """Give an array of real numbers."""
        values = self._read(column)
        if values.dtype.kind not in "fiub":
            name = self.header[column]
            raise InputError(self.path, f"{name!r} holds {values.dtype}, not real numbers.")
        return values.astype(float, copy=False)

    def _read(self, column: int) -> Any:
        name = self.header[column]
        with _opened(self.path) as arrays:
            size = _size(arrays, name)
            if size > MOST_VALUES:
                raise InputError(
                    self.path, f"{name!r} has {size:,} values, and the limit is {MOST_VALUES:,}."
                )
            return np.asarray(arrays[name])


def _size(arrays: Any, name: str) -> int:
    """Count an array's values without reading them."""
    if not isinstance(arrays, np.lib.npyio.NpzFile):
        return arrays[name].size or 0
    assert arrays.zip
    with arrays.zip.open(f"{name}.npy") as member:
        old = np.lib.format.read_magic(member) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        return int(np.prod(read(member)[0], dtype=object))


def _as_text(values: Any) -> Any:
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values.flat]
    return np.reshape(texts, values.shape)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    suffix = path.suffix.lower()
    try:
        if suffix in HDF5_SUFFIXES:
            import h5py

            with h5py.File(path) as file:
                names: list[str] = []
                file.visit(names.append)
                yield {name: file[name] for name in names if isinstance(file[name], h5py.Dataset)}
        elif suffix == ".npy":
            yield {"curves": np.lib.format.open_memmap(path, mode="r")}
        else:
            with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as arrays:
                yield arrays
    except InputError:
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"this cannot be read as a {suffix} file of plain arrays ({error})."
        raise InputError(path, cause) from None

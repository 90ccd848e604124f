"""Named arrays in ``.npy``, ``.npz`` and HDF5 files."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from skysift.io.columns import Column, Columns, as_remarks, as_text, key_of, split_unit
from skysift.io.errors import InputError, reading
from skysift.io.units import stated_unit

MOST_VALUES = 2**28
"""In any one array: 2 GB, or 17 times the paper's training set."""

type Kind = Literal[".npy", ".npz", "HDF5"]


def array_columns(path: Path, kind: Kind, expected: Collection[str]) -> Columns:
    """Take a unit from an array's name, its attributes, or an entry such as ``sigma_unit``.

    A single value is a remark, and no column, unless its key is `expected`.
    """
    with _opened(path, kind) as (arrays, metadata):
        names = []
        for name in arrays:
            shape, dtype = _layout(arrays, name)
            is_unit = key_of(name).endswith(("unit", "units"))
            if (shape or key_of(name) in expected) and not is_unit:
                names.append(name)
            elif not (dtype.hasobject and kind == ".npz"):
                metadata[name] = arrays[name][()]
            elif is_unit:
                cause = f"{name!r} is a pickled object, so is not read. Put each unit in its name."
                raise InputError(path, cause)
    said = {key_of(name): value for name, value in metadata.items()}
    columns = []
    for name in names:
        unit = max(
            " ".join(as_text(said.pop(key_of(name) + s, "")).flat) for s in ("unit", "units")
        )
        unit = stated_unit(unit) or split_unit(name)[1]
        columns.append(Column(path, name, unit, partial(_read, path, kind, name)))
    unclaimed = {name: value for name, value in metadata.items() if key_of(name) in said}
    return Columns(path, columns, as_remarks(unclaimed), "arrays")


def _read(path: Path, kind: Kind, name: str) -> Any:
    with _opened(path, kind) as (arrays, _):
        if (size := math.prod(_layout(arrays, name)[0])) > MOST_VALUES:
            cause = f"{name!r} has {size:,} values, and the limit is {MOST_VALUES:,}."
            raise InputError(path, cause)
        # A mapped file is copied, or a later edit would reach the job.
        return np.array(arrays[name], copy=kind == ".npy" or None)


def _layout(arrays: Any, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Give an array's shape and type without reading it."""
    if not isinstance(arrays, np.lib.npyio.NpzFile):
        return arrays[name].shape or (), arrays[name].dtype
    assert arrays.zip
    with arrays.zip.open(f"{name}.npy") as member:
        old = np.lib.format.read_magic(member) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(member)
        return shape, dtype


@contextmanager
def _opened(path: Path, kind: Kind) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Give a file's arrays, unread, and its attributes."""
    with reading(path, kind):
        if kind == "HDF5":
            import h5py

            with h5py.File(path) as file:
                names: list[str] = []
                file.visit(names.append)
                attributes = {
                    f"{split_unit(owner)[0]} {key}": value
                    for owner in ["/", *names]
                    for key, value in file[owner].attrs.items()
                }
                yield {n: file[n] for n in names if isinstance(file[n], h5py.Dataset)}, attributes
        elif kind == ".npy":
            yield {"curves": np.lib.format.open_memmap(path, mode="r")}, {}
        else:
            with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
                assert archive.zip
                if not all(member.endswith(".npy") for member in archive.zip.namelist()):
                    cause = "this is an Excel or other workbook, or a zip archive. Save it as CSV."
                    raise InputError(path, cause)
                yield archive, {}

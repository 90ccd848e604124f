"""A record of what a job read: each file's hash, and the columns and units that were used."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from skysift.io.errors import InputError


@dataclass(frozen=True)
class ColumnUse:
    """What a column was taken for. Its unit is from the "file" or an "option", or "assumed"."""

    file: str
    meaning: str
    column: str
    unit: str = ""
    unit_from: str = ""

    @property
    def unit_in_words(self) -> str:
        """The unit, and where it came from unless the file states it."""
        return self.unit + {"option": " (given)", "assumed": " (assumed)"}.get(self.unit_from, "")


@dataclass(frozen=True)
class Provenance:
    """The name and SHA-256 of each file by its role, and every column that was read."""

    files: dict[str, dict[str, str]]
    columns: list[ColumnUse]

    def describe_columns(self) -> str:
        """Say in a line for each file what was read from it."""
        by_file: dict[str, list[str]] = {}
        for use in self.columns:
            unit = f" in {use.unit_in_words}" if use.unit else ""
            by_file.setdefault(use.file, []).append(f"{use.meaning} from {use.column!r}{unit}")
        return "".join(f"{file}: {', '.join(uses)}\n" for file, uses in by_file.items())


_current: ContextVar[Provenance | None] = ContextVar("provenance", default=None)


@contextmanager
def recording(files: Mapping[str, Path]) -> Iterator[Provenance]:
    """Hash a job's files, and hear of the columns that are used while they are read.

    Raises
    ------
    InputError
        If a file changes before the block ends, since its hash would not be of what was read.
    """
    before = {path: _state(path) for path in files.values()}
    digests = {path: file_digest(path) for path in before}
    record = Provenance({r: {"name": p.name, "sha256": digests[p]} for r, p in files.items()}, [])
    with _current.set(record):
        yield record
    for path, state in before.items():
        if _state(path) != state:
            raise InputError(path, "it changed while it was being read. Run again.")


def note(use: ColumnUse) -> None:
    """Add a column to the record, if one is being made."""
    if (record := _current.get()) and use not in record.columns:
        record.columns.append(use)


def file_digest(path: Path) -> str:
    """Give a file's SHA-256."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _state(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(path, f"{error.strerror}.") from None
    if not path.is_file():
        raise InputError(path, "this is a folder or a pipe, and a file is wanted.")
    return status.st_ino, status.st_size, status.st_mtime_ns

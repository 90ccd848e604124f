"""The error for a file that cannot be used."""

import lzma
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from astropy.utils.exceptions import AstropyWarning

DAMAGE = (
    *(OSError, ValueError, KeyError, TypeError, EOFError, AstropyWarning),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)
"""What libraries raise over a damaged file."""


class InputError(ValueError):
    """A user's file cannot be used as it is. The message names the file and the cause."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.args[1]}"


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises over a damaged file into one `InputError`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AstropyWarning)
            warnings.filterwarnings("error", ".*truncated", AstropyWarning)
            yield
    except InputError:
        raise
    except DAMAGE as error:
        cause = f"this is not a whole {kind} file, or it is damaged ({error})"
        raise InputError(path, f"{getattr(error, 'strerror', None) or cause}.") from None

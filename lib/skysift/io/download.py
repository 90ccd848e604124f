"""Fetching WMAP's five-year files from NASA's LAMBDA archive."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pooch
import requests

from skysift.io.errors import InputError
from skysift.io.healpix_file import HealpixFile
from skysift.io.outputs import clear_scraps, replacing, require_writable
from skysift.io.wmap import MASK_NAME, read_whole_beam

ARCHIVE = "https://lambda.gsfc.nasa.gov/data/map/dr3"
_TIMEOUT_SECONDS = 60
_ATTEMPTS = 3
_BROKEN_OFF = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError


class DownloadError(RuntimeError):
    """Some files could not be fetched. The message says which to put where."""


def fetch_wmap(
    names: Sequence[str], folder: Path, archive: str = ARCHIVE, *, progress: bool = True
) -> None:
    """Download those of `names` that `folder` lacks. A file is kept only if it is whole.

    Raises
    ------
    DownloadError
        Naming each file that is still absent.
    """
    require_writable(folder)
    clear_scraps(folder, names)
    problems: dict[str, str] = {}
    unreachable = ""
    for name in names:
        if (folder / name).exists():
            if problem := _flaw(folder / name):
                problems[name] = f"a file of that name is there, but {problem} Remove it first."
            continue
        try:
            if problem := unreachable or _fetch(name, folder, archive, progress):
                problems[name] = problem
        except requests.RequestException as error:
            problems[name] = unreachable = f"no download was possible ({type(error).__name__})."
    if problems:
        listing = "\n".join(f"  {name}: {problem}" for name, problem in problems.items())
        raise DownloadError(
            f"{len(problems)} of {len(names)} files are not in place. Get them from {archive} "
            f"(the WMAP five-year data products) and put them in {folder}:\n{listing}"
        )


def _places(name: str) -> tuple[str, ...]:
    """List the folders that may hold a file: the five-year layout, then that of later releases."""
    if name == MASK_NAME:
        return "ancillary", "ancillary/masks"
    if name.endswith(".txt"):
        return "ancillary", "ancillary/beams"
    return "skymaps/5yr", "skymaps/5yr/" + ("forered" if "forered" in name else "raw")


def _fetch(name: str, folder: Path, archive: str, progress: bool) -> str:
    """Give "" once the file is in place, or else what went wrong."""
    problem = ""
    for place in _places(name):
        try:
            with replacing(folder / name) as scratch:
                _download(f"{archive.rstrip('/')}/{place}/{name}", scratch, progress)
                if flaw := _flaw(scratch):
                    raise InputError(name, flaw)
        except InputError as error:
            problem = f"what arrived is not that file: {error.args[1]}"
        except requests.HTTPError as error:
            problem = problem or f"the archive answered {error.response.status_code}."
        except requests.exceptions.ChunkedEncodingError:
            problem = "the download broke off."
        else:
            return ""
    return problem


def _download(address: str, path: Path, progress: bool) -> None:
    download: Any = pooch.HTTPDownloader(progressbar=progress, timeout=_TIMEOUT_SECONDS)
    for _ in range(_ATTEMPTS - 1):
        with suppress(*_BROKEN_OFF):
            return download(address, path, None)
    return download(address, path, None)


def _flaw(path: Path) -> str:
    try:
        if path.suffix == ".txt":
            read_whole_beam(path)
        else:
            file = HealpixFile.open(path)
            file.read(file.choose("hit count", ["N_OBS"], "N_OBS", "its header"))
    except InputError as error:
        return str(error.args[1])
    return ""

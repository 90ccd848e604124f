"""Writing results: only over skysift's own, and so that a failure leaves the old ones whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock

from skysift.io.errors import InputError

PARTIAL_PREFIX = ".partial-"

type Recogniser = Callable[[Path], object]
"""Gives something true for a file that skysift wrote. For any other it may also raise."""

_OUT_OF_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO


class WriteError(OSError):
    """The results could not be written to the folder `filename`."""

    def __str__(self) -> str:
        return (
            f"{self.filename}: the results could not be written ({self.strerror}). "
            "Any earlier ones are as they were."
        )


def claim_file(path: Path, is_ours: Recogniser, inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` unless a result can go to `path`, and destroy nothing there."""
    refuse_to_replace(path.parent, {path.name: is_ours}, inputs)
    require_writable(path.parent)
    clear_scraps(path.parent, [path.name])


@contextmanager
def claim_folder(
    folder: Path, results: Mapping[str, Recogniser], inputs: Iterable[Path] = ()
) -> Iterator[None]:
    """Hold a folder for one run, with the checks of `claim_file` on each of its `results`.

    The operating system lets go of the folder if this process is killed.
    """
    refuse_to_replace(folder, results, inputs)
    require_writable(folder)
    is_new, lock = not folder.exists(), folder / ".lock"
    try:
        held = filelock.FileLock(lock, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(
            folder, f"another run is using this folder, and holds {lock.name}."
        ) from None
    with held:
        clear_scraps(folder, results, even_if_empty=True)
        try:
            yield
        finally:
            if is_new and list(folder.iterdir()) == [lock]:
                shutil.rmtree(folder)


def refuse_to_replace(
    folder: Path, results: Mapping[str, Recogniser], inputs: Iterable[Path] = ()
) -> None:
    """Raise `InputError` if one of the `results` would replace an input or a user's own file."""
    sources = [source for source in inputs if source.exists()]
    for name, is_ours in results.items():
        if not (path := folder / name).exists():
            continue
        if any(map(path.samefile, sources)):
            raise InputError(path, "this input would be replaced. Write the results elsewhere.")
        if (path.is_dir() or path.stat().st_size) and not _recognised(path, is_ours):
            raise InputError(
                path,
                "skysift cannot tell that it wrote this as it stands, so will not "
                "replace it. Move it, or write the results elsewhere.",
            )


def require_writable(folder: Path) -> None:
    """Raise `InputError` unless files can be made in a folder, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(nearest, f"nothing can be written here ({error.strerror}).") from None


def clear_scraps(folder: Path, names: Collection[str], *, even_if_empty: bool = False) -> None:
    """Remove the scratch folders in which a killed run was writing files of these names.

    An empty one may be another job's, unless the whole folder is held.
    """
    for scratch in folder.glob(f"{PARTIAL_PREFIX}*/"):
        left = [path.name for path in scratch.glob("*")]
        if (left or even_if_empty) and all(
            n in names or n.startswith(PARTIAL_PREFIX) for n in left
        ):
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def replacing_in(folder: Path) -> Iterator[Path]:
    """Give a scratch folder, whose files move into `folder` only if all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
            yield Path(scratch)
            files = sorted(Path(scratch).iterdir(), key=lambda file: file.stat().st_mtime_ns)
            for file in files:
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            for file in files:
                file.replace(folder / file.name)
    except OSError as error:
        if error.errno in _OUT_OF_ROOM:
            raise WriteError(error.errno, error.strerror, folder) from None
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path of the same name, which takes the place of `path` if all goes well."""
    with replacing_in(path.parent) as scratch:
        yield scratch / path.name


def _recognised(path: Path, is_ours: Recogniser) -> bool:
    try:
        return bool(is_ours(path))
    except Exception:  # whatever stops us from reading a file, we did not write it
        return False

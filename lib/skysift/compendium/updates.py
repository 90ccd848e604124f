"""Executing the notebooks whose results are out of date, and only those."""

import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from skysift.compendium.execution import execute
from skysift.compendium.fingerprint import fingerprint
from skysift.compendium.notebook import Notebook, is_unedited
from skysift.io.outputs import replacing
from skysift.parallel import map_tasks


def bring_up_to_date(
    notebooks: Sequence[Notebook],
    out: Path,
    *,
    quick: bool = False,
    wmap: Path | None = None,
    say: Callable[[str], None] = print,
) -> list[Path]:
    """Give the path of an up-to-date execution of each notebook, kept under `out`."""
    folder, started = out / ("quick-notebooks" if quick else "notebooks"), itertools.count(1)

    def update(_: None, notebook: Notebook) -> Path:
        say(f"[{next(started)}/{len(notebooks)}] {notebook.name}")
        values = notebook.quick_parameters if quick else {}
        if wmap and "wmap_folder" in notebook.parameter_types:
            values["wmap_folder"] = str(wmap)
        return execute_if_changed(notebook, values, folder, say)

    # Short notebooks mostly use one core, and long ones use them all.
    short = [notebook for notebook in notebooks if quick or not notebook.is_slow]
    paths = dict(zip(short, map_tasks(update, None, short), strict=True))
    return [paths.get(notebook) or update(None, notebook) for notebook in notebooks]


def refresh_pairs(notebooks: Sequence[Notebook], out: Path, say: Callable[[str], None]) -> None:
    """Store an up-to-date execution of each notebook beside its source."""
    for notebook in notebooks:
        notebook.refuse_edited_pair()
    for notebook, path in zip(notebooks, bring_up_to_date(notebooks, out, say=say), strict=True):
        notebook.refuse_edited_pair()  # it may have been edited during the run
        with replacing(notebook.pair) as scratch:
            path.copy(scratch)


def execute_if_changed(
    notebook: Notebook, values: dict[str, Any], folder: Path, say: Callable[[str], None]
) -> Path:
    """Give the path of an up-to-date execution of a notebook, running it only if there is none."""
    result, stamp = folder / f"{notebook.name}.ipynb", folder / f"{notebook.name}.fingerprint"
    wanted = fingerprint(notebook, values)
    made_for = stamp.read_text().partition(" ")[0] if stamp.exists() else ""

    def is_as_stamped(path: Path) -> bool:
        return bool(made_for) and path.exists() and stamp.read_text() == _stamp(made_for, path)

    if made_for == wanted and is_as_stamped(result):
        say(f"    {notebook.name} is unchanged")
        return result
    start = time.perf_counter()
    execute(notebook, values, result, lambda path: is_as_stamped(path) or is_unedited(path))
    stamp.write_text(_stamp(wanted, result))
    say(f"    {notebook.name} took {time.perf_counter() - start:.0f} s")
    return result


def _stamp(wanted: str, result: Path) -> str:
    """Tie a fingerprint to one file, so that neither a kill nor an edit can part them unseen."""
    return f"{wanted} {result.stat().st_mtime_ns}"

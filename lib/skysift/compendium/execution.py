"""Running a notebook with papermill, and saving it free of anything particular to one run."""

import copy
import logging
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from skysift.compendium.notebook import Notebook, book_notebooks, is_unedited, mark_as_written
from skysift.io.outputs import Recogniser, claim_file, refuse_to_replace, replacing

_OF_ONE_RUN = ("papermill", "execution", "widgets")
_PROGRESS_BAR = re.compile(r"\r[^\r\n]*")


class NotebookError(RuntimeError):
    """A notebook stopped with an error."""


def prepare_kernels() -> None:
    """Set the environment that the kernels which this process starts will inherit."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a user's own python3 kernel would be chosen
    # Idle BLAS threads spin, which slows kernels that run side by side several times over.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def execute(
    notebook: Notebook,
    values: Mapping[str, Any],
    destination: Path,
    is_ours: Recogniser = is_unedited,
) -> None:
    """Run a notebook in this environment, and save it unless it fails.

    Raises
    ------
    NotebookError
        Naming the notebook, the cell and its error.
    InputError
        If `destination` is a chapter, the notebook itself, or a file that `is_ours` disowns.
    """
    kept = [notebook.path, *(each.pair for each in (notebook, *book_notebooks()))]
    claim_file(destination, is_ours, kept)
    prepare_kernels()
    logging.getLogger("papermill").setLevel(logging.ERROR)
    source = copy.deepcopy(notebook.source)
    source.metadata.setdefault("kernelspec", {"name": "python3", "display_name": "Python 3"})
    try:
        executed = papermill.execute_notebook(
            source,
            None,
            dict(values),
            kernel_name="python3",
            language="python",
            progress_bar=False,
            stderr_file=sys.stderr,
            extra_arguments=["--log-level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise NotebookError(_describe(notebook, error)) from None
    except DeadKernelError:
        raise NotebookError(f"{notebook.name} was killed, perhaps for lack of memory.") from None
    with replacing(destination) as scratch:
        nbformat.write(_cleaned(executed), scratch)
        refuse_to_replace(destination.parent, {destination.name: is_ours})  # after so long a wait


def _describe(notebook: Notebook, error: papermill.PapermillExecutionError) -> str:
    # IPython's traceback opens with a rule and a heading, then shows the line in the cell.
    traceback = click.unstyle("\n".join(error.traceback[2:3]))
    summary = (
        f"{notebook.name} failed in code cell {error.exec_count}: {error.ename}: {error.evalue}"
    )
    return f"{summary}\n\n{traceback}"


def _cleaned(executed: NotebookNode) -> NotebookNode:
    """Drop timings, random cell ids and progress bars, so that equal results give equal files."""
    language = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    executed.metadata = _lasting(executed.metadata) | language
    for index, cell in enumerate(executed.cells):
        cell.id = f"cell-{index}"
        cell.metadata = _lasting(cell.metadata)
        if cell.cell_type == "code":
            cell.outputs = _tidy_streams(cell.outputs)
    mark_as_written(executed)
    return executed


def _lasting(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if key not in _OF_ONE_RUN and value != []}


def _tidy_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    tidy: list[NotebookNode] = []
    for output in outputs:
        if output.get("name") == "stderr":
            output.text = _PROGRESS_BAR.sub("", output.text)
            if not output.text.strip():
                continue
        if output.output_type == "stream" and tidy and tidy[-1].get("name") == output.name:
            tidy[-1].text += output.text
        else:
            tidy.append(output)
    return tidy

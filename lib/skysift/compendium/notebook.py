"""One notebook's source: finding it, its parameters, and whether its executed pair is in step."""

import builtins
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from skysift.compendium import parameters
from skysift.io.errors import reading
from skysift.io.locations import NOTEBOOKS

# Apart from the key skysift, which jupytext copies to the source.
_CELLS_AS_WRITTEN = "skysift_cells"


@dataclass(frozen=True)
class Notebook:
    """A notebook, by the path of its source."""

    path: Path

    @classmethod
    def named(cls, name: str) -> Notebook:
        """Find one of the book's notebooks by name, or any notebook by its path."""
        if Path(name).suffix in (".py", ".ipynb") and Path(name).is_file():
            return cls(Path(name))
        known = {notebook.name: notebook for notebook in book_notebooks()}
        if Path(name).stem not in known or Path(name).name != name:
            raise ValueError(f"There is no notebook {name}. The book has {', '.join(known)}.")
        return known[Path(name).stem]

    @property
    def name(self) -> str:
        """The file's name without its suffix."""
        return self.path.stem

    @property
    def pair(self) -> Path:
        """The executed notebook that is kept beside the source."""
        return self.path.with_suffix(".ipynb")

    @cached_property
    def source(self) -> NotebookNode:
        """The cells and metadata."""
        return jupytext.read(self.path)

    @property
    def contents(self) -> list[tuple[str, str, list[str]]]:
        """The kind, text and tags of each cell."""
        return _contents(self.source)

    @property
    def quick_parameters(self) -> dict[str, Any]:
        """The values for a run at small size."""
        return dict(self.source.metadata.get("skysift", {}).get("quick", {}))

    @property
    def is_slow(self) -> bool:
        """Whether a run at full size takes more than about 30 seconds."""
        return bool(self.source.metadata.get("skysift", {}).get("slow"))

    @cached_property
    def parameter_types(self) -> dict[str, Any]:
        """The type of each name in the ``parameters`` cell."""
        known = vars(builtins) | vars(parameters)
        return {
            name: known.get(annotation, Any)
            for cell in self.source.cells
            if "parameters" in cell.metadata.get("tags", [])
            for name, annotation in parameters.annotations_in(cell.source).items()
        }

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Read parameters from command-line text, refusing unknown names and bad values."""
        return parameters.validate(texts, self.parameter_types, from_text=True)

    def refuse_edited_pair(self) -> None:
        """Raise `ValueError` if the pair holds edits that the source lacks."""
        if not self.pair.exists():
            return
        with reading(self.pair, "notebook"):
            is_safe = is_unedited(self.pair) or _contents(jupytext.read(self.pair)) == self.contents
        if not is_safe:
            raise ValueError(
                f"{self.pair.name} may have edits that {self.path.name} lacks. To keep them, run "
                f"`jupytext --sync {self.pair}`, which copies the newer file's cells to the other. "
                f"To drop them, remove {self.pair.name}."
            )

    def check_pair(self) -> None:
        """Raise `ValueError` unless the pair holds these very cells, each run without error."""
        self.refuse_edited_pair()
        executed = jupytext.read(self.pair)
        code = [cell for cell in executed.cells if cell.cell_type == "code" and cell.source]
        remedy = f"Run `skysift refresh {self.name}`."
        if _contents(executed) != self.contents:
            raise ValueError(f"{self.pair.name} is out of step with {self.path.name}. {remedy}")
        if [cell.execution_count for cell in code] != list(range(1, len(code) + 1)) or any(
            output.output_type == "error" for cell in code for output in cell.outputs
        ):
            raise ValueError(f"{self.pair.name} was not executed from top to bottom. {remedy}")


def book_notebooks() -> list[Notebook]:
    """List the book's notebooks in order of name."""
    return [Notebook(path) for path in sorted(NOTEBOOKS.glob("*.py")) if path.stem != "conftest"]


def mark_as_written(notebook: NotebookNode) -> None:
    """Record a notebook's cells in its metadata, so that a later edit can be told."""
    notebook.metadata[_CELLS_AS_WRITTEN] = _digest(notebook)


def is_unedited(path: Path) -> bool:
    """Tell whether skysift wrote a notebook, and its cells have not changed since."""
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get(_CELLS_AS_WRITTEN) == _digest(notebook)


def _digest(notebook: NotebookNode) -> str:
    return hashlib.sha256(json.dumps(_contents(notebook)).encode()).hexdigest()[:16]


def _contents(notebook: NotebookNode) -> list[tuple[str, str, list[str]]]:
    return [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in notebook.cells]

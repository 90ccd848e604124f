"""The types of notebook parameters, and the check that papermill does not make.

A ``parameters`` cell annotates each name with a built-in type or with one of the names here.
papermill cannot read an annotation that has brackets or bars, which is why ranges have names.
"""

import ast
import difflib
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError


def _power_of_two(nside: int) -> int:
    if nside & (nside - 1):
        raise ValueError("it should be a power of two")
    return nside


def _exists(path: str) -> str:
    if path and not Path(path).exists():
        raise ValueError("there is no such file or folder")
    return path


Seed = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
SampleSize = Annotated[int, Field(ge=10)]
Nside = Annotated[int, Field(ge=2, le=8192), AfterValidator(_power_of_two)]
WmapNside = Annotated[int, Field(ge=32, le=512), AfterValidator(_power_of_two)]
LargeNside = Annotated[int, Field(ge=64, le=512), AfterValidator(_power_of_two)]
ReducedAssembly = Literal["Q1", "Q2", "V1", "V2", "W1", "W2", "W3", "W4"]
Doublings = Annotated[int, Field(ge=1, le=5)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
OptionalPath = Annotated[str, AfterValidator(_exists)]
"""A file or folder that exists, or "" for none."""


class ParameterError(ValueError):
    """A notebook was given a parameter that it does not have, or a value that it cannot take."""


def check_parameters() -> None:
    """Refuse unknown names and bad values. A notebook calls this right after its parameters."""
    notebook = vars(sys.modules["__main__"])
    # IPython keeps only a cell's last annotation, so the cells' own text is read.
    history = notebook.get("In", [])
    declared = next(filter(None, map(annotations_in, reversed(history))), {})
    types = {name: eval(annotation, notebook) for name, annotation in declared.items()}
    validate({name: notebook[name] for name in [*types, *_injected_names(history)]}, types)


def annotations_in(cell: str) -> dict[str, str]:
    """Give the annotation of each name that a cell sets with one."""
    with suppress(SyntaxError):  # a kernel's history holds its mistyped cells too
        return {
            line.target.id: ast.unparse(line.annotation)
            for line in ast.parse(cell).body
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name) and line.value
        }
    return {}


def validate(
    values: Mapping[str, Any], types: Mapping[str, Any], *, from_text: bool = False
) -> dict[str, Any]:
    """Return the values as their types, reading them from command-line text if `from_text`.

    Raises
    ------
    ParameterError
        Naming the first parameter that is unknown or has a bad value.
    """
    checked = {}
    for name, value in values.items():
        if name not in types:
            close = difflib.get_close_matches(name, types, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(types)}."
            raise ParameterError(f"This notebook has no parameter {name}. {hint}")
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value, strict=not from_text)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise ParameterError(f"Parameter {name} cannot be {value!r}: {reason}.") from None
    return checked


def _injected_names(history: list[str]) -> list[str]:
    """List the names set by the cell that papermill adds, which opens with a fixed comment."""
    return [
        node.id
        for cell in history
        if cell.startswith("# Parameters\n")
        for node in ast.walk(ast.parse(cell))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]

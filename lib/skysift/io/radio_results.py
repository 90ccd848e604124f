"""What the 21-cm commands write: training sets, tables and summaries."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.io.stored import Format
from skysift.io.training_sets import TRAINING_SET

EXTRACT_SUMMARY = Format("skysift-extract-summary", 2)


def write_training_set(
    path: Path, header: Mapping[str, Any], curves: Floats, labels: Mapping[str, Any]
) -> None:
    """Write curves in kelvin, and each column's frequency, spectrum and Stokes parameter."""
    TRAINING_SET.write_arrays(path, header, {"curves": curves, **labels})


def write_table(path: Path, columns: Mapping[str, Any], comment: str = "") -> None:
    """Write columns as CSV with every digit, under a comment if there is one."""
    with path.open("w", encoding="utf-8", newline="") as file:
        if comment:
            file.write(f"# {comment}\n")
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(
            zip(*(np.asarray(cells).tolist() for cells in columns.values()), strict=True)
        )


def columns_of(path: Path) -> list[str]:
    """Give the names of the columns that `write_table` wrote."""
    with path.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(line for line in file if not line.startswith("#")))


def read_summary(path: Path | str) -> dict[str, Any]:
    """Read the ``summary.json`` of ``skysift extract``.

    Raises
    ------
    InputError
        If the file is damaged, of another kind, or from a newer release.
    """
    return EXTRACT_SUMMARY.read_json(Path(path))

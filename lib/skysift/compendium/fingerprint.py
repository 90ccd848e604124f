"""A digest of everything that a notebook's results depend on, so that none is ever stale."""

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import skysift
from skysift.compendium.notebook import Notebook
from skysift.compendium.parameters import OptionalPath
from skysift.io.locations import DATA
from skysift.io.provenance import file_digest


def fingerprint(notebook: Notebook, values: Mapping[str, Any]) -> str:
    """Digest a notebook's source, parameters and input files, the library and the environment."""
    inputs = [
        Path(value)
        for name, value in values.items()
        if value and notebook.parameter_types[name] == OptionalPath
    ]
    # The cells that will run, and not the file, which may have been edited since they were read.
    parts = [
        _library(),
        notebook.contents,
        notebook.source.metadata,
        _digests(inputs),
        dict(values),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@cache
def _library() -> list[Any]:
    versions = sorted(f"{package.name}=={package.version}" for package in distributions())
    return [sys.version, versions, _digests([Path(skysift.__file__).parent, DATA])]


def _digests(paths: Iterable[Path]) -> list[tuple[str, str]]:
    return [
        (file.name, file_digest(file))
        for path in paths
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if file.is_file() and "__pycache__" not in file.parts
    ]

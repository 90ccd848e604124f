"""What every stored result has in common: a format name and version, and where it came from."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from skysift.io.errors import DAMAGE, InputError
from skysift.io.outputs import replacing


@dataclass(frozen=True)
class Format:
    """A kind of stored result, and the newest version of it that this release writes and reads."""

    name: str
    version: int

    def stamp(self) -> dict[str, Any]:
        """Give the entries that open every file of this kind."""
        return {
            "format": self.name,
            "format_version": self.version,
            "skysift_version": version("skysift"),
        }

    def check(self, path: Path, header: Any) -> None:
        """Raise `InputError` unless `header` is that of a file which this release can read."""
        if not isinstance(header, Mapping) or header.get("format") != self.name:
            raise InputError(path, f"this is not a {self.name} file.")
        found = header.get("format_version")
        if found not in range(1, self.version + 1):
            raise InputError(
                path,
                f"its format version is {found}, and this skysift reads up to {self.version}. "
                "Upgrade skysift to open it.",
            )

    def damaged(self, path: Path, error: Exception) -> InputError:
        """Describe a file that could not be read."""
        return InputError(path, f"this {self.name} file is missing or damaged ({error}).")

    def write_json(self, path: Path, content: Mapping[str, Any]) -> None:
        """Write stamped JSON, with null for any number that is not finite."""
        text = json.dumps(plain({**self.stamp(), **content}), indent=2, ensure_ascii=False)
        with replacing(path) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")

    def read_json(self, path: Path) -> dict[str, Any]:
        """Read what `write_json` wrote."""
        try:
            content = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise self.damaged(path, error) from None
        self.check(path, content)
        return content

    def write_arrays(
        self, path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]
    ) -> None:
        """Write arrays as ``.npz``, with stamped JSON in the entry ``header`` and no pickle."""
        text = json.dumps(plain({**self.stamp(), **header}))
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, header=text, **arrays)

    def is_in_arrays(self, path: Path) -> bool:
        """Tell from its header alone whether an ``.npz`` file is of this kind."""
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return json.loads(str(stored["header"]))["format"] == self.name

    def read_arrays(self, path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
        """Read the header and the arrays that `write_arrays` wrote. A checksum guards each."""
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = dict(stored)
            header = json.loads(str(arrays.pop("header")))
        except (*DAMAGE, NotImplementedError) as error:
            raise self.damaged(path, error) from None
        self.check(path, header)
        return header, arrays


def plain(value: Any) -> Any:
    """Turn arrays, paths and tuples into what JSON holds."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value

"""Keeping a reference, to judge other data that have the same noise and training sets."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skysift.global21 import Extractor, Reference
from skysift.global21.record import RecordedReference, as_arrays, marks_of, same_marks, settings_of
from skysift.io.errors import InputError
from skysift.io.outputs import claim_file
from skysift.io.stored import Format

REFERENCE = Format("skysift-reference", 1)

_SAME_NOISE = 1e-5  # relative: six digits of text


def save_reference(
    path: Path | str, reference: Reference, *, bands: Sequence[str] = ("signal",)
) -> None:
    """Write a reference as ``.npz``, able to give bands for the components named.

    Raises
    ------
    InputError
        If a file of that name is there, and is not a reference.
    """
    claim_file(Path(path), REFERENCE.is_in_arrays)
    extractor = reference.extractor
    stages = {"plain": reference.without_priors}
    if extractor.has_priors:
        stages["prior"] = reference
    header = {
        "settings": {stage: settings_of(part.extractor) for stage, part in stages.items()},
        "bands": bands,
    }
    arrays = {
        f"{stage}_{name}": values
        for stage, part in stages.items()
        for name, values in as_arrays(part, list(bands)).items()
    }
    marks = np.array([marks_of(basis) for basis in extractor.bases.values()])
    REFERENCE.write_arrays(Path(path), header, {"noise": extractor.noise, "marks": marks, **arrays})


def load_reference(path: Path | str, extractor: Extractor) -> Reference:
    """Read a saved reference for use with an extractor. One with priors serves without them too.

    Raises
    ------
    InputError
        If it was made for other noise, training sets or settings, saying which; or if the file is
        damaged, or from a newer release.
    """
    return reference_reader(Path(path))(extractor)


def reference_reader(path: Path) -> Callable[[Extractor], Reference]:
    """Read the file now, for `load_reference` once the extractor exists."""
    return partial(_rebuilt, path, *REFERENCE.read_arrays(path))


def _rebuilt(
    path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any], extractor: Extractor
) -> Reference:
    stages = {"plain": extractor.without_priors}
    if extractor.has_priors:
        stages["prior"] = extractor
    reference = None
    try:
        if difference := _difference(header["settings"], arrays, stages):
            raise InputError(path, f"this reference was made for other inputs: {difference}.")
        for stage, each in stages.items():
            own = {name.removeprefix(f"{stage}_"): values for name, values in arrays.items()}
            reference = RecordedReference(each, own, header["bands"], reference)
    except (KeyError, IndexError, TypeError) as error:
        raise REFERENCE.damaged(path, error) from None
    assert reference
    return reference


def _difference(
    saved: Mapping[str, Any], arrays: Mapping[str, Any], stages: Mapping[str, Extractor]
) -> str:
    for stage, extractor in stages.items():
        if stage not in saved:
            return "it has no fits with priors"
        for setting, value in settings_of(extractor).items():
            if saved[stage][setting] != value:
                return f"{setting} was {saved[stage][setting]}, and is now {value}"
    extractor = stages["plain"]
    changed = ~np.isclose(arrays["noise"], extractor.noise, rtol=_SAME_NOISE, atol=0)
    if changed.any():
        return f"the noise or the flag differs in {changed.sum()} of {changed.size} channels"
    for marks, (name, basis) in zip(arrays["marks"], extractor.bases.items(), strict=True):
        if not same_marks(marks, marks_of(basis)):
            return f"the curves of {name!r} differ"
    return ""

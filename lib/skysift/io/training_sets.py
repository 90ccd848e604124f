"""A user's training set: one curve a row, with its columns matched to the data's channels."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skysift.arrays import Floats, Ints
from skysift.global21 import Component
from skysift.global21.precision import rounding_error
from skysift.io.columns import Column, Columns
from skysift.io.errors import InputError
from skysift.io.set_headers import counts_up, listed_frequencies, opens_with_heading
from skysift.io.spectra import (
    COLUMNS,
    Spectra,
    in_megahertz,
    spectrum_labels,
    stokes_labels,
)
from skysift.io.stored import Format
from skysift.io.table_file import open_columns
from skysift.io.units import BRIGHTNESS, FREQUENCY

TRAINING_SET = Format("skysift-training-set", 1)
MOST_CURVES = 100_000

_SAME_FREQUENCY = 1e-5  # relative: six digits of text
_ROW_NUMBERS = ("curve", "index", "id", "unnamed:0")
_ABOUT_FREQUENCY = re.compile(r"[^:]*\b(freq|nu\b)[^:]*:[-+.e\d ]+$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Curves in kelvin, and what their file says of each column.

    Attributes
    ----------
    precision
        The relative rounding error of the numbers in the file.
    unit_known
        Whether the file or the user gave a unit.
    """

    path: Path
    curves: Floats
    precision: float
    unit_known: bool
    frequency: Floats | None = None
    spectrum: Any = None
    stokes: Any = None

    def is_one_spectrum(self, spectra: Spectra) -> bool:
        """Tell whether the curves run over frequencies, and not over all the data's channels."""
        if self.frequency is None:
            return self.curves.shape[1] == np.unique(spectra.frequency).size
        return np.unique(self.frequency).size == self.frequency.size

    def in_total_power(self, spectra: Spectra) -> Component:
        """Make a component that is the same in each total-power spectrum, like the signal."""
        wanted = spectra.signal_frequencies
        if self.frequency is None:
            in_file = spectra.frequency[np.argsort(spectra.rows)]
            distinct, first = np.unique(in_file, return_index=True)
            self._require_columns(distinct.size, "distinct frequencies", spectra)
            columns: Ints = np.argsort(np.argsort(first))[np.searchsorted(distinct, wanted)]
        elif self.is_one_spectrum(spectra):
            columns = self._at_frequencies(np.arange(self.frequency.size), wanted, spectra)
        else:
            raise InputError(self.path, "its frequencies repeat, but a signal is one spectrum.")
        return Component(self._take(columns), spectra.expansion, precision=self.precision)

    def in_each_channel(self, spectra: Spectra) -> Component:
        """Make a component with a value of its own in each channel, like the foreground."""
        if self.frequency is None:
            self._require_columns(spectra.rows.size, "channels", spectra)
            for name, labels in {"spectrum": self.spectrum, "stokes": self.stokes}.items():
                if labels is not None and np.any(labels[spectra.rows] != getattr(spectra, name)):
                    cause = f"its {name} differs from that in {spectra.path}. Give it frequencies."
                    raise InputError(self.path, cause)
            return Component(self._take(spectra.rows), precision=self.precision)
        columns = np.zeros(spectra.rows.size, dtype=int)  # any will do for a flagged channel
        for series, candidates in enumerate(self._columns_by_series(spectra)):
            channels = np.flatnonzero((spectra.series == series) & spectra.used)
            if channels.size:
                wanted = spectra.frequency[channels]
                columns[channels] = self._at_frequencies(candidates, wanted, spectra)
        return Component(self._take(columns), precision=self.precision)

    def _columns_by_series(self, spectra: Spectra) -> list[Ints]:
        """Give the columns that belong to each of the data's spectra."""
        assert self.frequency is not None
        starts = np.flatnonzero(np.diff(spectra.series, prepend=-1))
        if self.spectrum is None and self.stokes is None:
            # The nth column at a frequency belongs to the nth spectrum in the data's file.
            _, places, repeats = np.unique(self.frequency, return_inverse=True, return_counts=True)
            if repeats.max() != starts.size:
                raise InputError(
                    self.path,
                    f"its curves, of shape {self.curves.shape}, hold {repeats.max()} spectra, but "
                    f"the {spectra.rows.size} channels of {spectra.path} hold {starts.size}.",
                )
            turn = np.empty_like(places)
            turn[np.argsort(places, kind="stable")] = np.concatenate([*map(np.arange, repeats)])
            in_file = np.argsort(np.argsort(np.minimum.reduceat(spectra.rows, starts)))
            return [np.flatnonzero(turn == number) for number in in_file]

        stokes = np.full(self.frequency.size, "I") if self.stokes is None else self.stokes
        labels = np.full(self.frequency.size, "") if self.spectrum is None else self.spectrum
        only_one = np.unique(labels).size == np.unique(spectra.spectrum).size == 1
        groups: list[Ints] = []
        for series, start in enumerate(starts):
            label, parameter = str(spectra.spectrum[start]), spectra.stokes[start]
            groups.append(np.flatnonzero(((labels == label) | only_one) & (stokes == parameter)))
            if not groups[-1].size and spectra.used[spectra.series == series].any():
                raise InputError(
                    self.path,
                    f"it lacks Stokes {parameter} of spectrum {label!r}, which {spectra.path} has. "
                    f"Its spectra are {np.unique(labels)[:12].tolist()}.",
                )
        return groups

    def _at_frequencies(self, candidates: Ints, wanted: Floats, spectra: Spectra) -> Ints:
        assert self.frequency is not None
        candidates = candidates[np.argsort(self.frequency[candidates])]
        known = self.frequency[candidates]
        if not np.diff(known).all():
            raise InputError(self.path, "a frequency is twice in one of its spectra.")
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
        missing = np.flatnonzero(np.abs(known[nearest] / wanted - 1) > _SAME_FREQUENCY)
        if missing.size:
            raise InputError(
                self.path,
                f"it has {known.size} frequencies from {known[0]:g} to {known[-1]:g} MHz, and "
                f"{spectra.path} uses {wanted.size} from {wanted[0]:g} to {wanted[-1]:g} MHz. "
                f"The first that it lacks is {wanted[missing[0]]:.9g} MHz.",
            )
        return candidates[nearest]

    def _require_columns(self, width: int, what: str, spectra: Spectra) -> None:
        if self.curves.shape[1] != width:
            hint = " It looks transposed." if len(self.curves) == width else ""
            raise InputError(
                self.path,
                f"it has shape {self.curves.shape}, but {spectra.path} has {width} {what}, so "
                f"shape (curves, {width}) is wanted.{hint}",
            )
        first, known = np.unique(self.curves[0]), np.unique(spectra.frequency)
        scales = 1e-6, 1e-3, 1, 1e3
        if first.size == known.size and any(np.allclose(first * s, known, 1e-4) for s in scales):
            raise InputError(
                self.path,
                f"its first curve is the frequencies of {spectra.path}. Remove that row, or in a "
                "table give each its unit, as in '50 MHz'.",
            )

    def _take(self, columns: Ints) -> Floats:
        if np.array_equal(columns, np.arange(self.curves.shape[1])):
            return self.curves
        return np.take(self.curves, columns, axis=1)


def read_training_set(path: Path, unit: str | None = None, option: str = "") -> TrainingSet:
    """Read curves from ``.npy``, a table, or the array ``curves`` in ``.npz`` or HDF5.

    They are in kelvin unless the file or `unit` says otherwise, which the user gives by `option`.
    Arrays named ``frequency``, ``spectrum`` and ``stokes`` may label the columns, and so may a
    table's header of frequencies.

    Raises
    ------
    InputError
        If the curves are not a finite matrix within the limits, or their labels do not fit them.
    """
    file = open_columns(path, ["curves", "header", *COLUMNS["frequency"]])
    in_one_array = file.form == "arrays" or file.find(["curves"], "curves")
    column, labels = (_from_arrays if in_one_array else _from_table)(file)
    curves = column.numbers()
    if not 2 <= len(curves) <= MOST_CURVES or not curves.size:
        raise InputError(
            path,
            f"it has shape {curves.shape}, but a training set has 2 to {MOST_CURVES:,} curves, "
            "one a row.",
        )
    if (broken := np.flatnonzero(~np.isfinite(curves).all(axis=1))).size:
        raise InputError(
            path, f"curve {broken[0] + 1} of {len(curves)} holds NaN, infinity or an empty cell."
        )
    factor = file.scale(column, "curves", BRIGHTNESS, given=unit, option=option)
    kelvin = curves if factor == 1 else curves * factor
    return TrainingSet(path, kelvin, rounding_error(curves), bool(column.unit or unit), **labels)


def read_frequencies(file: Columns) -> Floats | None:
    """Give a file's array of frequencies in MHz, if it has one."""
    if not (column := file.find(COLUMNS["frequency"], "frequency")):
        return None
    factor = file.scale(column, "frequency", FREQUENCY)
    return in_megahertz(file.path, column.numbers().ravel(), factor)


def _from_arrays(file: Columns) -> tuple[Column, dict[str, Any]]:
    path = file.path
    if found := file.find(["header"], "header"):
        header = "".join(found.texts().flat)
        if TRAINING_SET.name in header:  # and so not a user's own
            TRAINING_SET.check(path, json.loads(header))
    column = file.columns[0] if len(file.columns) == 1 else file.find(["curves"], "curves")
    if column is None:
        raise InputError(path, f"no array is named curves. {file.listing}.")
    curves = column.numbers()
    if curves.ndim < 2:
        raise InputError(path, f"it has shape {curves.shape}, but needs one curve in each row.")
    shape, curves = curves.shape, curves.reshape(len(curves), np.prod(curves.shape[1:]))

    labels = {}
    if (frequency := read_frequencies(file)) is None:
        about_frequency = [line for line in file.remarks if _ABOUT_FREQUENCY.match(line)]
        frequency = listed_frequencies(path, about_frequency, None)
    if frequency is not None:
        repeats = curves.shape[1] // max(1, frequency.size)  # one list may serve every spectrum
        labels["frequency"] = np.tile(frequency, max(1, repeats))
    if found := file.find(["spectrum"], "spectrum"):
        labels["spectrum"] = spectrum_labels(found.used_as("spectrum").texts().ravel())
    if found := file.find(["stokes"], "stokes"):
        labels["stokes"] = stokes_labels(path, found.used_as("stokes").texts().ravel())
    for name, values in labels.items():
        if values.size != curves.shape[1]:
            hint = " They look transposed." if len(curves) % max(1, values.size) == 0 else ""
            raise InputError(
                path, f"its curves have shape {shape}, but {name} has {values.size} values.{hint}"
            )
    return Column(path, column.name, column.unit, lambda: curves), labels


def _from_table(file: Columns) -> tuple[Column, dict[str, Any]]:
    path, columns = file.path, file.columns
    if file.find(COLUMNS["frequency"], "frequency"):
        raise InputError(path, "it has a column of frequencies, but needs one curve in each row.")
    if len(columns) > 1 and (columns[0].key in _ROW_NUMBERS or counts_up(columns[0].numbers())):
        columns = columns[1:]
    curves = np.transpose([column.numbers() for column in columns]).copy()
    units = {unit for unit in {column.unit for column in columns} if not FREQUENCY.factor(unit)}
    if len(units) > 1:
        raise InputError(path, f"its columns have different units: {sorted(units)}.")
    header = " ".join(
        f"{c.name.replace(',', '.')} {c.unit * (c.unit not in units)}" for c in columns
    )
    frequency = listed_frequencies(path, [header, *file.remarks], len(columns))
    if frequency is None and opens_with_heading(curves):
        first, curves = curves[0], curves[1:]
        frequency = listed_frequencies(path, [" ".join(map(str, first))], len(columns))
    column = Column(path, "every row", units.pop() if units else "", lambda: curves)
    return column, {"frequency": frequency}

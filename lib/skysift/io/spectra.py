"""A user's radio spectra: a row for each channel, in a text table or as arrays."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from skysift.arrays import Bools, Floats, Ints
from skysift.io.columns import Column, Columns, key_of
from skysift.io.errors import InputError
from skysift.io.flags import FLAG_KEYS, flags_in, is_mask_like, may_be_flags
from skysift.io.table_file import open_columns
from skysift.io.units import BRIGHTNESS, FREQUENCY

MOST_CHANNELS = 2**18
STOKES = "IQUV"

COLUMNS = {
    "frequency": ("frequency", "frequencies", "freq", "freqs", "nu"),
    "temperature": ("temperature", "temperatures", "tsky", "tant", "temp", "t", "data"),
    "sigma": ("sigma", "noise", "error", "err", "uncertainty", "std", "rms"),
    "weight": ("weight", "weights"),
    "flag": FLAG_KEYS,
    "keep": ("keep", "good", "valid", "use", "usable", "isgood", "isvalid"),
    "spectrum": ("spectrum",),
    "stokes": ("stokes",),
    "simulated_signal": ("simulatedsignal",),
}
"""The keys that each kind of column may have, unless the user gives another."""

_MEASURED = ("frequency", "temperature", "sigma", "simulated_signal")
_RADIO = (0.1, 1e4)  # MHz: a frequency outside is in another unit


@dataclass(frozen=True, eq=False)
class Spectra:
    """Channels in kelvin and MHz, sorted by spectrum, Stokes parameter and rising frequency.

    Attributes
    ----------
    noise
        Each channel's standard deviation, or infinity if it is flagged.
    noise_source
        "sigma"; or, if the noise is known only up to a factor, "weight" or "none".
    spectrum, stokes
        Each channel's labels. The first is "" if the file has none.
    rows
        Where each channel is in the file, counting from 0.
    simulated_signal
        The true signal in each channel, if the file is a mock observation.
    """

    path: Path
    frequency: Floats
    temperature: Floats
    noise: Floats
    noise_source: str
    spectrum: Any
    stokes: Any
    rows: Ints
    simulated_signal: Floats | None = None

    @property
    def used(self) -> Bools:
        """Which channels are not flagged."""
        return np.isfinite(self.noise)

    @cached_property
    def series(self) -> Ints:
        """The number of each channel's spectrum, with each Stokes parameter counted as one."""
        changes = (self.spectrum[1:] != self.spectrum[:-1]) | (self.stokes[1:] != self.stokes[:-1])
        return np.append(0, np.cumsum(changes))

    @cached_property
    def signal_frequencies(self) -> Floats:
        """The frequencies at which total power is measured, rising."""
        return np.unique(self.frequency[self._sees_signal])

    @cached_property
    def expansion(self) -> sparse.csr_array:
        """The matrix Ψ that puts a curve over `signal_frequencies` in each total-power spectrum."""
        channels = np.flatnonzero(self._sees_signal)
        columns = np.searchsorted(self.signal_frequencies, self.frequency[channels])
        shape = self.frequency.size, self.signal_frequencies.size
        return sparse.csr_array((np.ones(channels.size), (channels, columns)), shape=shape)

    @property
    def true_signal(self) -> Floats | None:
        """A mock observation's signal, at `signal_frequencies`."""
        if self.simulated_signal is None:
            return None
        return self.simulated_signal @ self.expansion / self.expansion.sum(axis=0)

    @property
    def _sees_signal(self) -> Bools:
        return self.used & (self.stokes == "I")


def read_spectra(
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    band: tuple[float, float] | None = None,
) -> Spectra:
    """Read spectra from a table, ``.npz`` or HDF5.

    A channel is flagged by a column of flags, a weight of 0, a sigma of 0 or infinity, or an empty
    or NaN cell. Arrays may have a row for each spectrum.

    Parameters
    ----------
    columns
        The name, or number from 1, of any kind of column in `COLUMNS`; or "none".
    units
        Of "frequency", "temperature" and "sigma", where the file gives none. The defaults are
        MHz, kelvin and the temperature's unit.
    band
        The lowest and highest frequency to use, in MHz. Other channels are flagged.

    Raises
    ------
    InputError
        If a column is missing, a value is impossible, or a channel is there twice.
    """
    columns, units = columns or {}, units or {}
    source = open_columns(path, {*chain(*COLUMNS.values()), *map(key_of, columns.values())})
    found, marked = _find_columns(source, columns)
    scales = {}
    for kind in [kind for kind in found if kind in _MEASURED]:
        inherited = units.get("temperature") or found["temperature"].unit
        scales[kind] = source.scale(
            found[kind],
            kind,
            FREQUENCY if kind == "frequency" else BRIGHTNESS,
            given=units.get(kind),
            option=f"--unit {kind}",
            default=None if kind == "frequency" else inherited,
        )
    values = _read_columns(path, found, marked)
    frequency = in_megahertz(path, values["frequency"], scales.pop("frequency"))
    values |= {kind: values[kind] * factor for kind, factor in scales.items()}
    temperature = values["temperature"]
    noise = _noise(path, values, frequency, band)
    spectrum = spectrum_labels(values.get("spectrum", [""] * frequency.size))
    stokes = stokes_labels(path, values.get("stokes", ["I"] * frequency.size))

    rows = np.lexsort((frequency, stokes, _ranks(spectrum)))  # I, Q, U, V is alphabetical
    spectra = Spectra(
        path,
        frequency[rows],
        np.where(np.isfinite(noise), temperature, np.nan)[rows],
        noise[rows],
        next((kind for kind in ("sigma", "weight") if kind in found), "none"),
        spectrum[rows],
        stokes[rows],
        rows,
        values["simulated_signal"][rows] if "simulated_signal" in found else None,
    )
    twice = np.flatnonzero((np.diff(spectra.series) == 0) & (np.diff(spectra.frequency) == 0))
    if twice.size:
        raise InputError(
            path,
            f"{spectra.frequency[twice[0]]:g} MHz is twice in one spectrum. If there are several "
            "spectra, tell them apart by columns named spectrum and stokes.",
        )
    if not spectra.signal_frequencies.size:
        raise InputError(path, "no total-power channel is left once flagged ones are set aside.")
    return spectra


def in_megahertz(path: Path, values: Floats, factor: float) -> Floats:
    """Scale frequencies, rounded to a millihertz so that their unit leaves no trace."""
    frequency = np.round(values * factor, 9)
    odd = np.flatnonzero(~((frequency >= _RADIO[0]) & (frequency <= _RADIO[1])))
    if odd.size:
        value = frequency.flat[odd[0]]
        cause = "is missing" if np.isnan(value) else f"is {value:g} MHz. Is its unit right?"
        raise InputError(path, f"frequency number {odd[0] + 1} {cause}")
    return frequency


def spectrum_labels(cells: Any) -> Any:
    """Give labels as text, with one spelling for each number, so that 1.0 and 1 are the same."""
    distinct, places = np.unique(np.char.strip(np.asarray(cells, dtype=str)), return_inverse=True)
    with suppress(ValueError):
        distinct = np.array([f"{float(label):.15g}" for label in distinct])
    return distinct[places]


def stokes_labels(path: Path, cells: Any) -> Any:
    """Give Stokes parameters as capital letters."""
    labels = np.char.upper(np.char.strip(np.asarray(cells, dtype=str)))
    if unknown := sorted(set(labels.tolist()) - set(STOKES)):
        raise InputError(path, f"stokes must be I, Q, U or V, not {unknown[0]!r}.")
    return labels


def _ranks(labels: Any) -> Ints:
    """Order labels as numbers if they all are, and otherwise as text."""
    try:
        return np.unique(labels.astype(float), return_inverse=True)[1]
    except ValueError:
        return np.unique(labels, return_inverse=True)[1]


def _find_columns(
    source: Columns, chosen: Mapping[str, str]
) -> tuple[dict[str, Column], list[Bools]]:
    """Give the column of each kind, and the channels that each column of flags leaves out."""
    if unknown := sorted(chosen.keys() - COLUMNS.keys()):
        raise ValueError(f"--column takes one of {', '.join(COLUMNS)}, not {unknown[0]!r}.")
    found = {kind: source.named(name) for kind, name in chosen.items() if name.lower() != "none"}
    if len(set(found.values())) < len(found):
        raise InputError(source.path, "one column is chosen twice.")
    for kind in [kind for kind in COLUMNS if kind not in (*chosen, "flag")]:
        if column := source.without(found.values()).find(COLUMNS[kind], kind, f"--column {kind}"):
            found[kind] = column
    for kind in [kind for kind in ("frequency", "temperature") if kind not in found]:
        raise InputError(source.path, _missing(kind, source))

    spare = source.without(found.values()).columns
    if "flag" in chosen:  # that overrides the usual names, unless it only settles a mask's sense
        settles = "flag" in found and is_mask_like(found["flag"])
        spare = [column for column in spare if settles and not is_mask_like(column)]
    marked = [flags_in(c, by_name=True) for c in spare if may_be_flags(c, found["temperature"])]
    marked += [flags_in(found.pop(k), keeps=k == "keep") for k in ("flag", "keep") if k in found]
    return {kind: found[kind] for kind in COLUMNS if kind in found}, marked


def _missing(kind: str, source: Columns) -> str:
    cause = f"no column is named {kind}. {source.listing}"
    stems = [re.split(r"[\W_\d]", column.name.casefold())[0] for column in source.columns]
    if kind == "temperature" and sum(stem in COLUMNS[kind] for stem in stems) > 1:
        cause = (
            f"it seems to have a column for each spectrum. {source.listing}. Give a row to each "
            "channel instead, with a column named spectrum, as pandas.melt does; or to fit just one"
        )
    return f"{cause}: choose by --column {kind} NAME, or by its number from 1."


def _read_columns(path: Path, found: Mapping[str, Column], marked: list[Bools]) -> dict[str, Any]:
    """Give a flat array of each kind, spreading those that hold for all spectra or channels."""
    arrays = {}
    for kind, column in found.items():
        if kind not in _MEASURED:
            column.used_as(kind)
        arrays[kind] = column.texts() if kind in ("spectrum", "stokes") else column.numbers()
    shape = arrays["temperature"].shape
    if not 0 < np.prod(shape) <= MOST_CHANNELS or len(shape) not in (1, 2):
        raise InputError(
            path,
            f"the temperatures have shape {shape}. Give up to {MOST_CHANNELS:,} channels, as one "
            "list or with a row for each spectrum.",
        )
    if len(shape) == 2 and "stokes" not in found:
        arrays.setdefault("spectrum", 1 + np.arange(shape[0]))

    def spread(kind: str, cells: Any) -> Any:
        by_row = kind in ("spectrum", "stokes") and len(shape) == 2 and cells.ndim == 1
        try:
            return np.broadcast_to(cells[:, None] if by_row else cells, shape).ravel()
        except ValueError:
            cause = f"{kind} has shape {cells.shape}, but temperature has {shape}."
            raise InputError(path, cause) from None

    flagged = np.any([spread("flag", marks) for marks in [np.False_, *marked]], axis=0)
    return {kind: spread(kind, cells) for kind, cells in arrays.items()} | {"flagged": flagged}


def _noise(
    path: Path, values: Mapping[str, Any], frequency: Floats, band: tuple[float, float] | None
) -> Floats:
    used = np.isfinite(values["temperature"]) & ~values["flagged"]
    if band:
        used &= (frequency >= band[0]) & (frequency <= band[1])
    noise = np.ones(frequency.size)
    for kind in [kind for kind in ("weight", "sigma") if kind in values]:
        if (negative := np.flatnonzero(used & (values[kind] < 0))).size:
            raise InputError(path, f"{kind} is negative at {frequency[negative[0]]:g} MHz.")
        used &= (values[kind] > 0) & np.isfinite(values[kind])
        noise = np.where(used, values[kind], 1) ** (1 if kind == "sigma" else -0.5)
    return np.where(used, noise, np.inf)

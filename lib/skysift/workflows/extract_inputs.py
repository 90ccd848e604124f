"""What a user gives ``skysift extract``, and the components that it comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import linalg

from skysift.global21 import Component
from skysift.global21.factorise import MOST_MODES
from skysift.global21.nonlinear import SIGNAL_MODELS
from skysift.global21.polynomials import log_polynomial
from skysift.global21.reference import FEWEST_REALISATIONS
from skysift.io.array_file import MOST_VALUES
from skysift.io.errors import InputError
from skysift.io.signals import SIGNAL_PRECISION, physical_signals
from skysift.io.spectra import COLUMNS, Spectra
from skysift.io.training_sets import TrainingSet, read_training_set

MOST_REALISATIONS = 200_000
MOST_FURTHER_COMPONENTS = 4
MOST_FIXED_TERMS = 1024

_OWN_NAMES = {"", "data", "reference", "foreground", "signal", "chi2_red", "psi2_red", *COLUMNS}
_DEEPEST_SIGNAL = 20.0  # kelvin: deeper curves with no unit are in millikelvin
_UNLIKE = 30.0  # a foreground this many times too bright or faint is in another unit


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of ``skysift extract``, which the manual describes.

    Raises
    ------
    ValueError
        If one is impossible, or past its limit.
    """

    foreground: Path | str | None = None
    polynomial: int | None = None
    signal: Path | str | None = None
    components: Mapping[str, Path | str] = field(default_factory=dict)
    reference: Path | str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    band: tuple[float, float] | None = None
    prior: bool = False
    noise_scale: Literal["fixed", "infer"] | None = None
    max_modes: int | None = None
    signal_model: str | None = None
    realisations: int = 5000
    significance: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.foreground is None) == (self.polynomial is None):
            raise ValueError(
                "Give the foreground either by --foreground FILE or by --polynomial N."
            )
        if not 0 < self.significance <= 0.5:
            raise ValueError(f"significance must be above 0 and at most 0.5: {self.significance}.")
        fewest = max(FEWEST_REALISATIONS, int(np.ceil(2 / self.significance)))
        for name, low, high in (
            ("realisations", fewest, MOST_REALISATIONS),
            ("max_modes", 1, MOST_MODES),
            ("polynomial", 1, 20),
        ):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value:,}.")
        if self.noise_scale not in (None, "fixed", "infer"):
            raise ValueError(f"noise_scale must be 'fixed' or 'infer', not {self.noise_scale!r}.")
        if self.signal_model not in (None, *SIGNAL_MODELS):
            raise ValueError(
                f"signal_model is one of {list(SIGNAL_MODELS)}: {self.signal_model!r}."
            )
        if len(self.components) > MOST_FURTHER_COMPONENTS:
            raise ValueError(f"The limit is {MOST_FURTHER_COMPONENTS} further components.")
        if taken := sorted(self.components.keys() & _OWN_NAMES):
            raise ValueError(f"A further component cannot be named {taken[0]!r}.")
        kinds = ["frequency", "temperature", "sigma", *self.training_files]
        if unknown := sorted(self.units.keys() - set(kinds)):
            raise ValueError(f"--unit takes one of {', '.join(kinds)}, not {unknown[0]!r}.")

    @property
    def training_files(self) -> dict[str, Path]:
        """The file of each component that has one."""
        named = {"foreground": self.foreground, "signal": self.signal, **self.components}
        return {name: Path(path) for name, path in named.items() if path is not None}

    @property
    def files(self) -> dict[str, Path]:
        """Every file that a setting names."""
        return self.training_files | ({"reference": Path(self.reference)} if self.reference else {})

    def infers_noise(self, spectra: Spectra) -> bool:
        """Tell whether to fit the noise scale: by default, if the data have only weights."""
        if self.noise_scale is None and spectra.noise_source == "none":
            raise InputError(
                spectra.path,
                "no column is named sigma or weight. Choose one by --column sigma NAME, or give "
                "--noise-scale infer to fit one noise level for all channels.",
            )
        if self.noise_scale == "fixed" and spectra.noise_source != "sigma":
            raise InputError(spectra.path, "--noise-scale fixed needs a column of sigma.")
        return self.noise_scale == "infer" or spectra.noise_source != "sigma"


def read_components(spectra: Spectra, settings: Settings) -> dict[str, Component]:
    """Read the training sets, and match them to the data's channels."""
    sets = {
        name: read_training_set(path, settings.units.get(name), f"--unit {name}")
        for name, path in settings.training_files.items()
    }
    if settings.polynomial:
        foreground = _polynomials(spectra, settings.polynomial)
    else:
        foreground = _foreground(sets.pop("foreground"), spectra)
    components = {"foreground": foreground, "signal": _signal(sets.pop("signal", None), spectra)}
    for name, found in sets.items():
        place = found.in_total_power if found.is_one_spectrum(spectra) else found.in_each_channel
        components[name] = place(spectra)
    if settings.max_modes is None:
        return components
    return {
        name: part if part.is_fixed else replace(part, max_modes=settings.max_modes)
        for name, part in components.items()
    }


def _foreground(found: TrainingSet, spectra: Spectra) -> Component:
    component, used = found.in_each_channel(spectra), spectra.used
    simulated = np.abs(component.curves[:100, used]).mean()
    observed = np.abs(spectra.temperature[used]).mean()
    if not observed / _UNLIKE < simulated < observed * _UNLIKE:
        raise InputError(
            found.path,
            f"its curves average {simulated:.3g} K, but {spectra.path} averages {observed:.3g} K. "
            "Give the right unit by --unit foreground UNIT or --unit temperature UNIT.",
        )
    return component


def _signal(found: TrainingSet | None, spectra: Spectra) -> Component:
    if found is None:
        if 2000 * spectra.signal_frequencies.size > MOST_VALUES:
            raise InputError(spectra.path, "it has too many frequencies. Average them into fewer.")
        try:
            curves = physical_signals(spectra.signal_frequencies)
        except ValueError as error:
            cause = f"{error} Check the frequencies' unit, or give --band or --signal."
            raise InputError(spectra.path, cause) from None
        return Component(curves, spectra.expansion, precision=SIGNAL_PRECISION)
    depth = np.median(np.abs(found.curves).max(axis=1))
    if depth > _DEEPEST_SIGNAL and not found.unit_known:
        raise InputError(
            found.path,
            f"its signals reach {depth:.3g}, which is a lot in kelvin. Say which unit they are "
            "in, such as by --unit signal mK.",
        )
    return found.in_total_power(spectra)


def _polynomials(spectra: Spectra, terms: int) -> Component:
    """Give each spectrum a polynomial of its own."""
    series = np.unique(spectra.series[spectra.used])
    size = terms * series.size
    if size > MOST_FIXED_TERMS or np.bincount(spectra.series[spectra.used])[series].min() <= terms:
        raise InputError(
            spectra.path,
            f"{terms} terms for each of its {series.size} spectra need more unflagged channels "
            f"than that in each, and at most {MOST_FIXED_TERMS} terms in all.",
        )
    blocks = [
        log_polynomial(spectra.frequency[spectra.used & (spectra.series == number)], terms)
        for number in series
    ]
    basis = np.zeros((size, spectra.used.size))
    basis[:, spectra.used] = linalg.block_diag(*blocks)
    return Component.fixed(basis)

"""The paper's simulated experiment and training sets, with our choices where it is silent."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from skysift.arrays import Floats
from skysift.global21 import (
    Component,
    Extractor,
    ForegroundModel,
    Survey,
    gaussian_index,
    quadratic_fwhm,
)
from skysift.io.haslam import HASLAM_FREQUENCY, haslam_map
from skysift.io.radio_sky import read_radio_sky
from skysift.io.signals import SIGNAL_PRECISION, physical_signals
from skysift.papers.tables import Table

Family = Literal["beams", "indices"]
"""What varies in a foreground training set."""

# Stated in the paper, Sections 2.1, 3.1 and 3.2.
BAND = (40.0, 120.0)
LOWEST_BEAM, HIGHEST_BEAM = (115.0, -0.35, 0.0), (116.5, -0.25, 2e-3)
CONSTANT_INDEX = (-2.5, 0.0, 10.0)
INDEX_SPREAD = (0.005**0.5, 0.01**0.5, 0.0)  # the paper gives variances
PRINTED_MAGNITUDE = -0.4

# Our choices.
POINTINGS = ((0.0, 90.0), (0.0, -90.0), (120.0, 30.0), (240.0, -30.0))
ANGLES = (0.0, 30.0, 60.0, 90.0, 120.0, 150.0)
CENTRAL_BEAM = (115.75, -0.3, 1e-3)
TRAINING_SIGNALS = 1000  # the other packaged signals are kept back as fresh ones


@dataclass(frozen=True, eq=False)
class Skies:
    """Beams and index models that pair off into foregrounds. A single one pairs with all."""

    beams: Floats  # (a₀, a₁, a₂) of Eq. 8, one a row
    indices: Floats  # (O, M, σ) of Eq. 11, one a row

    def pick(self, row: int) -> Skies:
        """Keep one foreground."""
        return Skies(*(part[row % len(part)][None] for part in (self.beams, self.indices)))


@dataclass(frozen=True)
class Experiment:
    """Four Stokes parameters at four pointings and six angles, above a sky map.

    Parameters
    ----------
    seed
        Fixes the training sets and all noise.
    curves
        The size of each foreground training set, and up to 1,000 of the signal set.
    hours, channel_width
        The total integration time, and the resolution in MHz.
    nside, sky_map
        The sky's resolution, and a HEALPix file to take the place of the Haslam map.
    magnitude
        The mean of M in Eq. 11. The paper prints -0.4, but its text implies +0.4.
    pointings, angles, stokes
        As in `Survey`. The paper gives neither its pointings nor its angles.
    """

    seed: int = 2021
    curves: int = 1000
    hours: float = 800.0
    channel_width: float = 0.5
    nside: int = 64
    sky_map: str = ""
    magnitude: float = -PRINTED_MAGNITUDE
    pointings: tuple[tuple[float, float], ...] = POINTINGS
    angles: tuple[float, ...] = ANGLES
    stokes: Literal["I", "IQUV"] = "IQUV"

    def rng(self, *purpose: object) -> np.random.Generator:
        """Return the generator for one purpose, which no other draw can disturb."""
        return np.random.default_rng([self.seed, zlib.crc32(repr(purpose).encode())])

    @cached_property
    def survey(self) -> Survey:
        """The channels."""
        frequencies = np.arange(BAND[0], BAND[1] + 1e-9, self.channel_width)
        return Survey(frequencies, np.array(self.pointings), np.array(self.angles), self.stokes)

    @cached_property
    def model(self) -> ForegroundModel:
        """The simulator of foregrounds."""
        own = self.sky_map
        sky = (
            read_radio_sky(Path(own), self.nside, HASLAM_FREQUENCY)
            if own
            else haslam_map(self.nside)
        )
        return ForegroundModel(sky, self.survey, HASLAM_FREQUENCY)

    @cached_property
    def all_signals(self) -> Floats:
        """Every packaged signal, at the survey's frequencies."""
        return physical_signals(self.survey.frequencies)

    @property
    def signals(self) -> Floats:
        """The signal training set."""
        return self.all_signals[: min(self.curves, TRAINING_SIGNALS)]

    def draw_skies(self, family: Family, count: int, rng: np.random.Generator) -> Skies:
        """Draw from the distribution of a foreground training set."""
        if family == "beams":
            beams = rng.uniform(LOWEST_BEAM, HIGHEST_BEAM, (count, 3))
            return Skies(beams, np.array([CONSTANT_INDEX]))
        mean = np.add(CONSTANT_INDEX, (0, self.magnitude, 0))
        return Skies(np.array([CENTRAL_BEAM]), rng.normal(mean, INDEX_SPREAD, (count, 3)))

    def training_skies(self, family: Family) -> Skies:
        """Return the parameters of a foreground training set."""
        return self.draw_skies(family, self.curves, self.rng("training set", family))

    def foregrounds(self, skies: Skies) -> Floats:
        """Return noise-free foregrounds in kelvin, one a row."""
        index = gaussian_index(self.model.colatitudes, *skies.indices.T)
        return self.model.curves(quadratic_fwhm(skies.beams, self.survey.frequencies), index)

    def noise(self, foreground: Floats) -> Floats:
        """Return a foreground's radiometer noise. The signal would add a part in 10,000."""
        return self.survey.noise(foreground, self.hours, self.channel_width)

    def observe(
        self, foregrounds: Floats, signals: Floats, noise: Floats, rng: np.random.Generator
    ) -> Floats:
        """Add signals, one a row, and noise to one foreground or to one for each."""
        data = rng.standard_normal((len(signals), self.survey.channels))
        data *= noise
        data += foregrounds
        data.reshape(len(data), *self.survey.shape)[..., 0, :] += signals[:, None, None]
        return data

    def extractor(
        self,
        foregrounds: Floats,
        noise: Floats,
        *,
        prior: bool,
        signals: Floats | None = None,
        max_modes: int | None = None,
    ) -> Extractor:
        """Pair a foreground training set with the signal set, or with other `signals`."""
        signal = Component(
            self.signals if signals is None else signals,
            self.survey.expansion,
            max_modes=max_modes,
            precision=SIGNAL_PRECISION,
        )
        foreground = Component(foregrounds, max_modes=max_modes)
        return Extractor({"foreground": foreground, "signal": signal}, noise, prior=prior)


def choices_table(experiment: Experiment) -> Table:
    """Set what the paper says of its experiment beside what we use."""
    pointings = ", ".join(f"({lon:g}°, {lat:g}°)" for lon, lat in experiment.pointings)
    sky = "the user's own" if experiment.sky_map else "Haslam, with its sources and stripes"
    rows = [
        ("Sky map", "Haslam", f"{sky}, at nside {experiment.nside}"),
        ("Pointings", "four", f"(l, b) = {pointings}"),
        ("Rotation angles", "six", ", ".join(f"{angle:g}°" for angle in experiment.angles)),
        ("Channels", "40–120 MHz, by 0.5", f"40–120 MHz, by {experiment.channel_width:g}"),
        ("Integration", "800 hours", f"{experiment.hours:g} hours"),
        ("Foreground sets", "size not given", f"{experiment.curves:,} curves each"),
        ("Beam of the index set", "drawn, not given", f"(a₀, a₁, a₂) = {CENTRAL_BEAM}"),
        ("Mean of M", f"{PRINTED_MAGNITUDE:+g} as printed", f"{experiment.magnitude:+g}"),
        ("Signal set", "ARES; ranges not given", f"{len(experiment.signals):,} from hyprfine"),
    ]
    return Table("The set-up", ("Item", "The paper", "Ours"), rows)

"""The TOML file that describes an instrument, and how well its beam and sky are known."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from skysift.arrays import Floats
from skysift.global21.views import View
from skysift.io.errors import InputError
from skysift.io.locations import DATA
from skysift.io.spectra import MOST_CHANNELS
from skysift.io.table_file import read_text
from skysift.io.training_sets import MOST_CURVES

EXAMPLES = DATA / "examples"
MOST_VIEWS = 1024

_Positive = Annotated[float, Field(gt=0)]
_Megahertz = Annotated[float, Field(ge=1, le=1420)]
_Latitude = Annotated[float, Field(ge=-90, le=90)]
_Hour = Annotated[float, Field(ge=0, le=24)]
_Elevation = Annotated[float, Field(ge=-90, lt=80)]
_SOME = Field(min_length=1)
_PAIR = Field(min_length=2, max_length=2)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, n=1)
                hint = f"Did you mean {close[0]}?" if close else f"Use {list(cls.model_fields)}."
                raise ValueError(f"there is no setting {key!r}. {hint}")
        return given


class Spread(_Table):
    """An uncertain number: uniform from `low` to `high`, plus a Gaussian error of `sd`."""

    low: float
    high: float
    sd: Annotated[float, Field(ge=0)] = 0.0

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw values."""
        return rng.uniform(self.low, self.high, count) + self.sd * rng.standard_normal(count)


def _as_spread(given: Any) -> Any:
    match given:
        case int() | float():
            return {"low": given, "high": given}
        case [int() | float() as low, int() | float() as high] if low <= high:
            return {"low": low, "high": high}
        case {"mean": mean, "sd": sd} if len(given) == 2:
            return {"low": mean, "high": mean, "sd": sd}
    raise ValueError(f"write a number, [low, high] or {{mean = ..., sd = ...}}, not {given!r}")


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _whole_day(given: Any) -> Any:
    if type(given) is not int:
        return given
    if not 1 <= given <= MOST_VIEWS:
        raise ValueError(f"there may be 1 to {MOST_VIEWS} bins, not {given}")
    return [[24 * number / given, 24 * (number + 1) / given] for number in range(given)]


def _on_the_sphere(pointing: list[float]) -> list[float]:
    if abs(pointing[1]) > 90:
        raise ValueError(f"a latitude lies within ±90°, unlike {pointing[1]:g}")
    return pointing


_Uncertain = Annotated[Spread, BeforeValidator(_as_spread)]
_ZERO = Spread(low=0.0, high=0.0)


class Band(_Table):
    """The centres of the first and last channels, and the channels' width, in MHz."""

    start: _Megahertz
    stop: _Megahertz
    step: _Positive

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not 1 <= (self.stop - self.start) / self.step < MOST_CHANNELS:
            raise ValueError(f"start, stop and step must give 2 to {MOST_CHANNELS:,} channels")
        return self

    @property
    def frequencies(self) -> Floats:
        """The channels' centres."""
        count = 1 + int((self.stop - self.start) / self.step + 1e-3)
        return np.round(self.start + self.step * np.arange(count), 9)


class Beam(_Table):
    """A Gaussian whose FWHM is a quadratic in frequency (Eq. 8), or a file of patterns."""

    fwhm: _Uncertain | None = None
    slope: _Uncertain = _ZERO
    curvature: _Uncertain = _ZERO
    pivot: float = 0.0
    patterns: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not (self.fwhm or self.patterns) or (self.patterns and len(self.model_fields_set) > 1):
            raise ValueError("give either fwhm, with its slope and curvature, or patterns alone")
        return self


class Sky(_Table):
    """A map, and the spectral index that carries it to the band (Eqs. 9 and 11)."""

    index: _Uncertain = Spread(low=-2.5, high=-2.5)
    plane_excess: _Uncertain = _ZERO
    plane_width: _Uncertain = Spread(low=10.0, high=10.0)
    nside: Literal[4, 8, 16, 32, 64, 128, 256] = 32
    map: str | None = None
    frequency: _Positive | None = None
    unit: str | None = None
    column: str | None = None
    ordering: Literal["RING", "NESTED"] | None = None

    @model_validator(mode="after")
    def _map_is_described(self) -> Self:
        if self.map and not self.frequency:
            raise ValueError("a map needs its frequency, in MHz")
        if not self.map and (self.frequency or self.unit or self.column or self.ordering):
            raise ValueError("frequency, unit, column and ordering describe a map; none is given")
        if not -6 < self.index.low <= self.index.high <= 0:
            raise ValueError("index is β in T ∝ ν^β, so lies between -6 and 0")
        return self


class Space(_Table):
    """Galactic pointings with the whole sky in view, and rotations about each."""

    pointings: Annotated[list[Annotated[list[float], _PAIR, AfterValidator(_on_the_sphere)]], _SOME]
    angles: Annotated[list[float], _SOME] = [0.0]

    @property
    def count(self) -> int:
        """The number of views."""
        return len(self.pointings) * len(self.angles)

    def views(self) -> list[View]:
        """List the views, with the angle running fastest."""
        return [
            View.in_space(longitude, latitude, angle)
            for longitude, latitude in self.pointings
            for angle in self.angles
        ]


class Ground(_Table):
    """An antenna that faces the zenith, with a spectrum for each bin of sidereal time."""

    latitude: _Latitude
    lst_bins: Annotated[list[Annotated[list[_Hour], _PAIR]], _SOME, BeforeValidator(_whole_day)]
    horizon: Annotated[list[_Elevation], _SOME, BeforeValidator(_as_list)] = [0.0]
    azimuth: float = 0.0

    @property
    def count(self) -> int:
        """The number of views."""
        return len(self.lst_bins)

    def views(self) -> list[View]:
        """List the views."""
        return [
            View.on_ground(self.latitude, (start, end), azimuth=self.azimuth, horizon=self.horizon)
            for start, end in self.lst_bins
        ]


class Observation(_Table):
    """What sets a mock observation's noise: hours in all, and a receiver temperature in kelvin."""

    hours: _Positive
    receiver_temperature: Annotated[float, Field(ge=0)] = 0.0


class Instrument(_Table):
    """The whole file. The manual describes each setting."""

    band: Band
    beam: Beam
    sky: Sky = Sky()
    space: Space | None = None
    ground: Ground | None = None
    observation: Observation | None = None
    stokes: Literal["I", "IQUV"] = "I"
    curves: Annotated[int, Field(ge=2, le=MOST_CURVES)] = 1000

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if (self.space is None) == (self.ground is None):
            raise ValueError("give either [space] or [ground]")
        if self.site.count > MOST_VIEWS or self.channels > MOST_CHANNELS:
            raise ValueError(
                f"there are {self.site.count:,} views and {self.channels:,} channels, and the "
                f"limits are {MOST_VIEWS:,} and {MOST_CHANNELS:,}"
            )
        return self

    @property
    def site(self) -> Space | Ground:
        """Where the antenna is."""
        site = self.space or self.ground
        assert site
        return site

    @property
    def channels(self) -> int:
        """The length of a curve."""
        return self.site.count * len(self.stokes) * self.band.frequencies.size


def read_instrument(path: Path) -> Instrument:
    """Read and check an instrument's description.

    Raises
    ------
    InputError
        Naming the line that is not TOML, or the setting that is unknown, missing or impossible.
    """
    try:
        return Instrument.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"this is not TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(part for part in first["loc"] if isinstance(part, str))
        cause = (
            first["msg"].removeprefix("Value error, ").replace("Field required", "it is missing")
        )
        if first["type"] not in ("value_error", "missing"):
            cause = f"{cause[0].lower()}{cause[1:]}, not {first['input']!r}"
        stop = "" if cause[-1] in ".?" else "."
        raise InputError(path, f"{setting}: {cause}{stop}".removeprefix(": ")) from None

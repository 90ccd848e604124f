"""A foreground training set, and a mock observation, from an instrument's description."""

import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from skysift.arrays import Floats
from skysift.global21 import ForegroundModel, Survey, gaussian_index, quadratic_fwhm
from skysift.global21.foreground import NARROWEST_BEAM
from skysift.global21.patterns import Blends, GaussianBeams, PatternModel
from skysift.io.array_file import MOST_VALUES
from skysift.io.beam_patterns import read_patterns
from skysift.io.errors import InputError
from skysift.io.haslam import HASLAM_FREQUENCY, haslam_map
from skysift.io.instrument import read_instrument
from skysift.io.outputs import claim_file, replacing
from skysift.io.provenance import Provenance, recording
from skysift.io.radio_results import write_table, write_training_set
from skysift.io.radio_sky import read_radio_sky
from skysift.io.signals import physical_signals
from skysift.io.training_sets import TRAINING_SET
from skysift.parallel import Progress

_MOCK_COMMENT = "# Simulated by skysift foregrounds"


@dataclass(frozen=True, eq=False)
class Foregrounds:
    """Simulated curves in kelvin, one a row, and the survey whose channels are their columns.

    `provenance` has each file's name and hash, and the columns and units that were used.
    """

    curves: Floats
    survey: Survey
    provenance: Provenance


def make_foregrounds(
    instrument: Path | str,
    out: Path | str | None = None,
    *,
    mock: Path | str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Foregrounds:
    """Simulate a training set for an instrument: ``skysift foregrounds`` as a function.

    Parameters
    ----------
    instrument
        The TOML file.
    out
        Where the training set goes, as ``.npz``.
    mock
        Where a mock observation goes, as ``.csv``. Its beam and sky are a fresh draw from the
        same ranges, and its signal is one of the packaged ones.

    Raises
    ------
    InputError
        If a file cannot be used, or the job is past a limit. Nothing is written then.
    """
    path = Path(instrument)
    files = _files_of(path)
    for name, suffix, is_ours in (out, ".npz", TRAINING_SET.is_in_arrays), (mock, ".csv", _is_mock):
        if name and Path(name).suffix.lower() != suffix:
            raise InputError(name, f"this output's name must end in {suffix}.")
        if name:
            claim_file(Path(name), is_ours, files.values())
    with recording(files) as provenance:
        setup = _Simulator(files)
    if mock and not setup.instrument.observation:
        raise InputError(path, "a mock observation needs [observation], with hours.")

    training_rng, mock_rng = np.random.default_rng(seed).spawn(2)
    observed = setup.observe(mock_rng) if mock else {}
    curves = setup.draw(setup.instrument.curves, training_rng, progress)
    with ExitStack() as written:
        if mock:
            table = written.enter_context(replacing(Path(mock)))
            write_table(table, observed)
            rows = table.read_text(encoding="utf-8")
            comment = f"{_MOCK_COMMENT}, with seed {seed}. Checksum {_checksum(rows)}"
            table.write_text(f"{comment}\n{rows}", encoding="utf-8")
        if out:
            header = {
                "simulated": True,
                "seed": seed,
                "instrument": setup.instrument.model_dump(),
                "inputs": provenance.files,
            }
            write_training_set(Path(out), header, curves, setup.labels)
    return Foregrounds(curves, setup.survey, provenance)


def _files_of(path: Path) -> dict[str, Path]:
    instrument = read_instrument(path)
    named = {"patterns": instrument.beam.patterns, "map": instrument.sky.map}
    return {"instrument": path} | {
        role: path.parent / Path(name).expanduser() for role, name in named.items() if name
    }


def _is_mock(path: Path) -> bool:
    """Tell an unedited mock by its checksum, or by its comment alone if it has none."""
    comment, _, rows = path.read_text(encoding="utf-8").partition("\n")
    return comment.startswith(_MOCK_COMMENT) and comment.endswith((".", _checksum(rows)))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class _Simulator:
    """An instrument with its files read."""

    def __init__(self, files: dict[str, Path]) -> None:
        path = files["instrument"]
        instrument = read_instrument(path)
        if instrument.curves * instrument.channels > MOST_VALUES:
            raise InputError(
                path,
                f"{instrument.curves:,} curves of {instrument.channels:,} channels are past the "
                f"limit of {MOST_VALUES:,} values.",
            )
        self.path, self.instrument, self.files = path, instrument, files
        self.frequencies = instrument.band.frequencies
        self.patterns = None
        if "patterns" in self.files:
            self.patterns = read_patterns(self.files["patterns"], self.frequencies)
        self.model = self._make_model()

    @cached_property
    def survey(self) -> Survey:
        space, stokes = self.instrument.space, self.instrument.stokes
        if space:
            return Survey(
                self.frequencies, np.array(space.pointings), np.array(space.angles), stokes
            )
        zeniths = [view.pointing for view in self.instrument.site.views()]
        return Survey(self.frequencies, np.array(zeniths), np.zeros(1), stokes)

    @property
    def labels(self) -> dict[str, np.ndarray]:
        views, stokes, frequency = np.meshgrid(
            1 + np.arange(self.instrument.site.count),
            list(self.instrument.stokes),
            self.frequencies,
            indexing="ij",
        )
        return {"spectrum": views.ravel(), "stokes": stokes.ravel(), "frequency": frequency.ravel()}

    def _make_model(self) -> ForegroundModel | PatternModel:
        sky = self.instrument.sky
        frequency = sky.frequency or HASLAM_FREQUENCY
        if "map" in self.files:
            kelvin = read_radio_sky(
                self.files["map"],
                sky.nside,
                frequency,
                column=sky.column,
                unit=sky.unit,
                ordering=sky.ordering,
            )
        else:
            kelvin = haslam_map(sky.nside)
        if self.instrument.space and not self.patterns:
            return ForegroundModel(kelvin, self.survey, frequency)
        return PatternModel(
            kelvin,
            self.instrument.site.views(),
            self.frequencies,
            polarised=self.instrument.stokes == "IQUV",
            sky_frequency=frequency,
        )

    def draw(
        self, count: int, rng: np.random.Generator, progress: Progress | None = None
    ) -> Floats:
        """Simulate foregrounds for random beams and indices."""
        sky, model = self.instrument.sky, self.model
        plane = [part.draw(count, rng) for part in (sky.index, sky.plane_excess, sky.plane_width)]
        if plane[2].min() <= 0:
            raise InputError(self.path, f"sky.plane_width falls to {plane[2].min():g}°.")
        index = gaussian_index(model.colatitudes, *plane)
        if isinstance(model, ForegroundModel):
            # It is far quicker for a beam or an index that all curves share.
            curves = model.curves(*map(_one_if_alike, (self._widths(count, rng), index)))
            return np.repeat(curves, count, axis=0) if len(curves) < count else curves
        if self.patterns:
            blends = _blends(len(self.patterns.gain), count, rng)
            return model.curves(Blends(self.patterns, blends), index, progress)
        assert self.instrument.ground
        reach = 90 - min(self.instrument.ground.horizon)
        beams = GaussianBeams(self._widths(count, rng), reach, step=min(1, 32 / sky.nside))
        return model.curves(beams, index, progress)

    def observe(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Give the columns of a mock observation."""
        observation, expansion = self.instrument.observation, self.survey.expansion
        assert observation
        try:
            signal = expansion @ rng.choice(physical_signals(self.frequencies))
        except ValueError as error:
            raise InputError(self.path, f"a mock observation needs a signal. {error}") from None
        sky = self.draw(1, rng)[0] + signal
        system = sky + observation.receiver_temperature * expansion.sum(axis=1)
        noise = self.survey.noise(system, observation.hours, self.instrument.band.step)
        labels = self.labels
        labels["frequency [MHz]"] = labels.pop("frequency")
        return labels | {
            "temperature [K]": rng.normal(sky, noise),
            "sigma [K]": noise,
            "simulated_signal [K]": signal,
        }

    def _widths(self, count: int, rng: np.random.Generator) -> Floats:
        beam = self.instrument.beam
        assert beam.fwhm
        terms = [part.draw(count, rng) for part in (beam.fwhm, beam.slope, beam.curvature)]
        widths = quadratic_fwhm(np.transpose(terms), self.frequencies - beam.pivot)
        pixel = 58.6 / self.instrument.sky.nside
        if widths.min() < max(NARROWEST_BEAM, 2 * pixel):
            raise InputError(
                self.path,
                f"the beam's FWHM falls to {widths.min():.3g}° at "
                f"{self.frequencies[widths.min(axis=0).argmin()]:g} MHz. It must be at least "
                f"{NARROWEST_BEAM:g}°, and twice the {pixel:.2g}° pixels of sky.nside.",
            )
        return widths


def _blends(patterns: int, count: int, rng: np.random.Generator) -> Floats:
    """Weigh the patterns so that each beam lies at random between two of them."""
    pairs = rng.permuted(np.tile(np.arange(patterns), (count, 1)), axis=1)[:, [0, -1]]
    shares = rng.random(count)
    weights = np.zeros((count, patterns))
    np.add.at(weights, (np.arange(count)[:, None], pairs), np.column_stack([shares, 1 - shares]))
    return weights


def _one_if_alike(rows: Floats) -> Floats:
    return rows[:1] if (rows == rows[0]).all() else rows

"""What a noise measurement takes, and reading it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skysift.arrays import Bools, Floats
from skysift.cmb import Observation, gaussian_beam
from skysift.io import maps
from skysift.io.cmb_data import lcdm_spectrum, pixel_window
from skysift.io.errors import InputError
from skysift.io.healpix_file import HealpixFile
from skysift.io.multipoles import read_beam, read_spectrum
from skysift.io.stored import plain
from skysift.io.units import ANGLE, TEMPERATURE, Dimension

File = Path | str


@dataclass(frozen=True)
class MapInput:
    """One HEALPix temperature map, with its quoted noise and its beam.

    Give the noise as `sigma0` (such as ``"6.926mK"``), with hit counts in the map's file or in
    `hits`; or as `rms`, a file of standard deviations or variances; or not at all, if the map's
    file has a variance column. Give the beam as a file of b_l, or as `fwhm` (``"12.6arcmin"``).
    """

    map: File
    sigma0: str | None = None
    hits: File | None = None
    rms: File | None = None
    beam: File | None = None
    fwhm: str | None = None

    def __post_init__(self) -> None:
        if bool(self.beam) == bool(self.fwhm):
            raise ValueError("Give the beam by one of --beam and --fwhm.")
        if self.sigma0 and self.rms:
            raise ValueError("Give the noise by one of --sigma0 and --rms.")
        if self.hits and not self.sigma0:
            raise ValueError("--hits needs --sigma0, the noise of one hit.")

    @property
    def sigma0_microkelvin(self) -> float | None:
        """`sigma0` as a number."""
        return _quantity("--sigma0", TEMPERATURE, self.sigma0) if self.sigma0 else None


@dataclass(frozen=True, kw_only=True)
class NoiseJob:
    """Everything that decides a result. The fields are the options of ``skysift noise``."""

    maps: Sequence[MapInput]
    mask: File | None = None
    cl: File | None = None
    dl: File | None = None
    lmax: int | None = None
    templates: Sequence[File] = ()
    point_sources: bool = False
    pixel_window: bool = True
    unit: str | None = None
    rms_unit: str | None = None
    cl_unit: str | None = None
    ordering: str | None = None
    column: str | None = None
    noise_column: str | None = None
    mask_column: str | None = None
    mask_threshold: float | None = None
    chains: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.maps or self.chains < 1 or self.seed < 0:
            raise ValueError("A run needs a map, at least one chain, and a seed of 0 or more.")
        if self.cl and self.dl:
            raise ValueError("Give the spectrum by one of --cl and --dl.")
        if self.lmax is not None and self.lmax < 2:
            raise ValueError(f"--lmax must be 2 or more, not {self.lmax}.")

    def describe(self) -> tuple[dict[str, Path], dict[str, Any]]:
        """Give each input file by its role, and the value of each other parameter."""
        parameters = asdict(self)
        for number, item in enumerate(parameters.pop("maps"), start=1):
            parameters |= {f"{key}{number if number > 1 else ''}": v for key, v in item.items()}
        parameters |= {
            f"template{n}": t for n, t in enumerate(parameters.pop("templates"), start=1)
        }
        roles = ("map", "hits", "rms", "beam", "mask", "cl", "dl", "template")
        files = {
            key: parameters.pop(key)
            for key in list(parameters)
            if key.rstrip("0123456789") in roles
        }
        return {role: Path(name) for role, name in files.items() if name}, plain(parameters)

    def spectrum(self) -> Floats:
        """Read the fiducial C_l."""
        if self.dl:
            return read_spectrum(Path(self.dl), "dl", self.cl_unit)
        return read_spectrum(Path(self.cl), "cl", self.cl_unit) if self.cl else lcdm_spectrum()


@dataclass(frozen=True, eq=False)
class LoadedMap:
    """A map's arrays in µK, with all of the beam that is known, before lmax is chosen."""

    source: MapInput
    file: HealpixFile
    temperature: Floats
    rms: Floats
    beam: Floats
    mask: Bools
    templates: Floats | None

    @classmethod
    def read(cls, source: MapInput, job: NoiseJob) -> LoadedMap:
        """Read one of a job's maps, with all that goes with it."""
        file = HealpixFile.open(Path(source.map), job.ordering)
        beam, rms = _read_beam(source, job, file.nside), _read_rms(source, job, file)
        mask = np.ones(rms.size, dtype=bool)
        if job.mask:
            mask_file = HealpixFile.open(Path(job.mask), job.ordering)
            mask = maps.read_mask(mask_file, file.nside, job.mask_column, job.mask_threshold)
        temperature = maps.read_temperature(file, job.column, job.unit)
        templates = [
            maps.read_template(maps.open_beside(Path(t), file, job.ordering)) for t in job.templates
        ]
        for template in templates:
            temperature[np.isnan(template)] = np.nan
        return cls(
            source, file, temperature, rms, beam, mask, np.array(templates) if templates else None
        )

    def observation(self, lmax: int) -> Observation:
        """Model the sky up to `lmax`."""
        if lmax >= 3 * self.file.nside:
            raise InputError(
                self.file.path, f"at its nside, lmax must be below {3 * self.file.nside}."
            )
        if lmax >= len(self.beam):
            raise InputError(
                self.source.beam or "",
                f"it ends at l = {len(self.beam) - 1}, short of lmax = {lmax}.",
            )
        try:
            return Observation(
                self.temperature,
                self.rms,
                self.beam[: lmax + 1],
                mask=self.mask,
                templates=self.templates,
            )
        except ValueError as error:
            raise InputError(self.file.path, str(error)) from None

    def left_out(self) -> dict[str, int]:
        """Count the pixels that are not used, by the first reason that applies."""
        blank = self.mask & np.isnan(self.temperature)
        return {
            "masked": int(np.sum(~self.mask)),
            "blank": int(blank.sum()),
            "without_noise": int(np.sum(self.mask & ~blank & np.isnan(self.rms))),
        }


def read_maps(job: NoiseJob) -> list[LoadedMap]:
    """Read all of a job's maps."""
    names = [name for source in job.maps for name in (source.map, source.hits, source.rms)]
    names += [job.mask, *job.templates]
    maps.require_one_frame([HealpixFile.open(Path(name), job.ordering) for name in names if name])
    return [LoadedMap.read(source, job) for source in job.maps]


def _read_rms(source: MapInput, job: NoiseJob, file: HealpixFile) -> Floats:
    other = source.rms or source.hits
    noise_file = maps.open_beside(Path(other), file, job.ordering) if other else file
    named = job.noise_column or noise_file.path != file.path
    if sigma0 := source.sigma0_microkelvin:
        if not (named or maps.has_hits_column(file)):
            raise InputError(
                file.path, "it has no hit counts. Give --hits or --noise-column, or use --rms."
            )
        return maps.read_rms_from_hits(noise_file, sigma0, job.noise_column)
    if not (named or maps.has_noise_column(file)):
        raise InputError(file.path, "it has no rms or variance column. Give --sigma0 or --rms.")
    return maps.read_rms(noise_file, job.noise_column, job.rms_unit, job.unit)


def _read_beam(source: MapInput, job: NoiseJob, nside: int) -> Floats:
    if source.beam:
        beam = read_beam(Path(source.beam))[: 4 * nside + 1]
    else:
        beam = gaussian_beam(_quantity("--fwhm", ANGLE, source.fwhm or ""), 4 * nside)
    try:
        return beam * pixel_window(nside)[: len(beam)] if job.pixel_window else beam
    except ValueError as error:
        cause = f"{error} Include the window in --beam, and give --no-pixel-window."
        raise InputError(source.map, cause) from None


def _quantity(option: str, dimension: Dimension, text: str) -> float:
    try:
        return dimension.parse(text)
    except ValueError as error:
        raise ValueError(f"{option} {text}: {error}.") from None

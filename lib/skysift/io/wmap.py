"""A folder of WMAP five-year files, laid out and named as in the archive."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import healpy as hp
import numpy as np
from astropy.io import fits

from skysift.arrays import Bools, Floats
from skysift.cmb import Observation
from skysift.io import maps
from skysift.io.cmb_data import pixel_window
from skysift.io.errors import InputError
from skysift.io.healpix_file import HealpixFile
from skysift.io.multipoles import read_beam

MASK_NAME = "wmap_temperature_analysis_mask_r9_5yr_v3.fits"

_LONG_ENOUGH, _FADED = 1300, 0.02  # the paper's lmax; a b_l that leaves next to no sky


def map_name(assembly: str, reduced: bool) -> str:
    """Name the raw or the foreground-reduced map of a differencing assembly."""
    return f"wmap_{'forered_' if reduced else ''}imap_r9_5yr_{assembly}_v3.fits"


def beam_name(assembly: str) -> str:
    """Name the beam transfer function of a differencing assembly."""
    return f"wmap_{assembly}_ampl_bl_5yr_v3.txt"


def file_names(wanted: Sequence[tuple[str, bool]]) -> list[str]:
    """Name the mask, the beams and the maps for pairs of an assembly and whether it is reduced."""
    beams = dict.fromkeys(beam_name(assembly) for assembly, _ in wanted)
    return [MASK_NAME, *beams, *(map_name(*pair) for pair in wanted)]


def read_whole_beam(path: Path) -> Floats:
    """Read a beam that may end early only because it has faded, as WMAP's wider ones do."""
    beam = read_beam(path)
    if len(beam) <= _LONG_ENOUGH and abs(beam[-1]) > _FADED:
        raise InputError(
            path, f"it is cut short at l = {len(beam) - 1}, where it is {beam[-1]:.2g}."
        )
    return beam


@dataclass(frozen=True)
class WmapFolder:
    """Real and simulated files alike. A simulated map says so in its header."""

    path: Path

    def require(self, wanted: Sequence[tuple[str, bool]]) -> None:
        """Raise `InputError` naming every absent file that the `wanted` maps need."""
        absent = [name for name in file_names(wanted) if not (self.path / name).is_file()]
        if absent:
            cause = f"it lacks {', '.join(absent)}. `skysift fetch wmap5` downloads them."
            raise InputError(self.path, cause)

    def map_file(self, assembly: str, reduced: bool) -> HealpixFile:
        """Read a map's header."""
        return HealpixFile.open(self.path / map_name(assembly, reduced))

    def observation(
        self, assembly: str, reduced: bool, sigma0: float, lmax: int, *, masked: bool = True
    ) -> Observation:
        """Read a map with its beam, taking `sigma0` in µK as the noise of one observation."""
        file = self.map_file(assembly, reduced)
        beam = read_whole_beam(self.path / beam_name(assembly))[: lmax + 1]
        beam = np.pad(beam, (0, lmax + 1 - len(beam))) * pixel_window(file.nside)[: lmax + 1]
        mask = None
        if masked:
            mask_file = HealpixFile.open(self.path / MASK_NAME)
            maps.require_one_frame([file, mask_file])
            mask = maps.read_mask(mask_file, file.nside, "N_OBS")
        rms = maps.read_rms_from_hits(file, sigma0)
        return Observation(maps.read_temperature(file), rms, beam, mask=mask)

    def write_map(self, assembly: str, reduced: bool, temperature: Floats, hits: Floats) -> None:
        """Write a simulated map, given in µK and RING order."""
        self._write(map_name(assembly, reduced), temperature / 1e3, hits, DA=assembly)

    def write_mask(self, mask: Bools) -> None:
        """Write a simulated mask, which WMAP keeps in the N_OBS column."""
        self._write(MASK_NAME, np.zeros(mask.size), mask.astype(float))

    def write_beam(self, assembly: str, beam: Floats) -> None:
        """Write a simulated beam, without the pixel window."""
        table = np.column_stack([np.arange(len(beam)), beam])
        header = f"Simulated Gaussian beam of {assembly}\nl b_l"
        np.savetxt(self.path / beam_name(assembly), table, fmt=["%d", "%.9e"], header=header)

    def _write(self, name: str, millikelvin: Floats, hits: Floats, **cards: str) -> None:
        nested = hp.reorder(np.array([millikelvin, hits], dtype=np.float32), r2n=True)
        table = fits.BinTableHDU.from_columns(
            [
                fits.Column("TEMPERATURE", "E", "mK", array=nested[0]),
                fits.Column("N_OBS", "E", "counts", array=nested[1]),
            ]
        )
        table.header.update(PIXTYPE="HEALPIX", ORDERING="NESTED", NSIDE=hp.npix2nside(hits.size))
        primary = fits.PrimaryHDU()
        primary.header.update(TELESCOP="WMAP", SIMULATE=True, **cards)
        fits.HDUList([primary, table]).writeto(self.path / name)

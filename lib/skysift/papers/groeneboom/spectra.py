"""The spectra of Figures 2 and 3: an assembly's two maps, and its noise at each quoted level."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from skysift.arrays import Floats
from skysift.cmb.direct import map_spectrum, white_noise_level
from skysift.cmb.wmap import Scale
from skysift.io.wmap import WmapFolder
from skysift.papers.groeneboom.analysis import Measurement
from skysift.papers.groeneboom.archive import stream
from skysift.papers.groeneboom.published import row_named
from skysift.plots import cmb_spectra


@dataclass(frozen=True, eq=False)
class Spectra:
    """Whole-sky C_l in µK², with no correction for the beam.

    Attributes
    ----------
    noise_raw, noise_reduced
        The spectrum of one simulated noise map, at each of the two quoted σ₀.
    quoted_level
        The mean noise spectrum at the reduced map's quoted σ₀.
    """

    assembly: str
    simulated: bool
    lmax: int
    raw: Floats
    reduced: Floats
    noise_raw: Floats
    noise_reduced: Floats
    quoted_level: float

    @classmethod
    def of(cls, files: WmapFolder, assembly: str, seed: int) -> Spectra:
        """Read an assembly's maps and take their spectra."""
        file = files.map_file(assembly, reduced=True)
        lmax = Scale(file.nside).lmax
        sigma0 = [1e3 * row_named(assembly, reduced).nominal for reduced in (False, True)]
        raw = files.observation(assembly, False, sigma0[0], lmax, masked=False)
        reduced = files.observation(assembly, True, sigma0[1], lmax, masked=False)
        unit_noise = stream(seed, "noise realisation").standard_normal(raw.used.size)
        return cls(
            assembly,
            file.simulated,
            lmax,
            map_spectrum(raw.temperature),
            map_spectrum(reduced.temperature),
            map_spectrum(unit_noise * np.sqrt(raw.variance)),
            map_spectrum(unit_noise * np.sqrt(reduced.variance)),
            white_noise_level(reduced.variance),
        )

    @property
    def difference_beyond_lmax(self) -> float:
        """The largest fractional difference of the two maps' spectra beyond lmax."""
        return float(np.abs(self.raw / self.reduced - 1)[self.lmax + 1 :].max())

    def figure_2(self, measurement: Measurement) -> Figure:
        """Draw the high multipoles against the quoted noise and the estimated one."""
        estimate = measurement.bayesian
        return cmb_spectra.noise_levels(
            self.raw,
            self.reduced,
            quoted=self.quoted_level,
            alpha=(estimate.mean, estimate.sd),
            lmax=self.lmax,
            simulated=self.simulated,
        )

    def figure_3(self) -> Figure:
        """Draw all multipoles, with a noise realisation at each quoted level."""
        return cmb_spectra.maps_and_noise(
            self.raw, self.reduced, self.noise_raw, self.noise_reduced, simulated=self.simulated
        )

"""Simulated maps with a known truth, for toys, checks and experiments."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skysift.arrays import Bools, Floats
from skysift.cmb import Observation, survey
from skysift.cmb.wmap import BANDS, Scale
from skysift.io.cmb_data import lcdm_spectrum, pixel_window
from skysift.io.haslam import haslam_map
from skysift.papers.groeneboom.published import row_named

_ASSEMBLIES = {"K": "K1", "Ka": "Ka1", "Q": "Q1", "V": "V1", "W": "W3"}


@dataclass(frozen=True, eq=False)
class Truth:
    """A simulated observation, with the sky, the spectrum and the α that made it."""

    observation: Observation
    sky: Floats
    cl: Floats
    alpha: float


@dataclass(frozen=True)
class SkyKind:
    """An experiment with WMAP's scan and mask, with all angles widened to suit `nside`.

    Attributes
    ----------
    fwhm, rms
        The beam in degrees, and the noise in µK of a pixel of mean depth, both as at nside 512.
    masked
        The share of the sky that is cut.
    """

    nside: int
    fwhm: float
    rms: float
    masked: float = 0.18

    @classmethod
    def wmap(cls, band: str, nside: int, masked: float = 0.18) -> SkyKind:
        """Mimic one assembly of a WMAP band."""
        sigma0 = 1e3 * row_named(_ASSEMBLIES[band], reduced=False).correct
        return cls(nside, BANDS[band].fwhm, sigma0 / math.sqrt(BANDS[band].hits), masked)

    @classmethod
    def signal_dominated(cls, nside: int) -> SkyKind:
        """Give an experiment so deep that the sky outweighs the noise to the beam's edge."""
        return replace(cls.wmap("Q", nside), rms=3.0)

    @cached_property
    def cl(self) -> Floats:
        """The true spectrum."""
        return Scale(self.nside).spectrum(lcdm_spectrum())

    @cached_property
    def beam(self) -> Floats:
        """The beam times the pixel window, out to l = 4 nside."""
        return Scale(self.nside).beam(self.fwhm) * pixel_window(self.nside)

    @cached_property
    def pixel_rms(self) -> Floats:
        """The quoted noise of each pixel."""
        return self.rms / np.sqrt(survey.scan_depth(self.nside))

    @cached_property
    def mask(self) -> Bools:
        """The pixels that are kept."""
        if not self.masked:
            return np.ones(12 * self.nside**2, dtype=bool)
        return Scale(self.nside).mask(haslam_map(self.nside), np.random.default_rng(0), self.masked)

    def simulate(
        self, rng: np.random.Generator, alpha: float = 1.0, sky: Floats | None = None
    ) -> Truth:
        """Observe `sky`, or a new one, through noise whose variance is `alpha` times the quoted."""
        if sky is None:
            sky = survey.random_sky(self.cl[: len(self.beam)], rng)
        noise = math.sqrt(alpha) * self.pixel_rms * rng.standard_normal(self.mask.size)
        temperature = survey.observe(sky, self.beam, self.nside) + noise
        return Truth(self.observation_of(temperature), sky, self.cl, alpha)

    def observation_of(
        self, temperature: Floats, lmax: int | None = None, templates: Floats | None = None
    ) -> Observation:
        """Pair a map with this experiment's noise, mask and beam."""
        beam = self.beam[: (lmax or Scale(self.nside).lmax) + 1]
        return Observation(temperature, self.pixel_rms, beam, mask=self.mask, templates=templates)


def toy_sky(rng: np.random.Generator, alpha: float, nside: int = 8, masked: float = 0.18) -> Truth:
    """Simulate a map small enough for dense matrices, whose sky ends at lmax = 3 nside / 2."""
    kind = SkyKind(nside, fwhm=0.3, rms=40.0, masked=masked)
    cl = kind.cl[: 3 * nside // 2 + 1]
    truth = kind.simulate(rng, alpha, survey.random_sky(cl, rng))
    observation = kind.observation_of(truth.observation.temperature, len(cl) - 1)
    return replace(truth, observation=observation, cl=cl)

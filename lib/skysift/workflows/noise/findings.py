"""What a finished chain says of each map."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import (
    Chain,
    DirectEstimate,
    Estimate,
    Observation,
    Sampler,
    residuals,
)
from skysift.cmb.direct import estimate_from_residual
from skysift.cmb.whitening import WhitenedMap
from skysift.parallel import single_threaded_blas
from skysift.workflows.noise.inputs import LoadedMap


@dataclass(frozen=True, eq=False)
class MapFindings:
    """One map's noise level, and the tests of whether one level is enough.

    Attributes
    ----------
    direct
        The direct estimate outside the mask, or None if lmax leaves no room for it.
    sky
        The Wiener filter as this map would see it, in µK.
    residual
        The map less a constrained realisation, over its quoted rms. NaN in unused pixels.
    """

    loaded: LoadedMap
    lmax: int
    pixels_used: int
    alpha: Estimate
    direct: DirectEstimate | None
    by_multipole: residuals.Split
    by_depth: residuals.Split
    sky: Floats
    residual: Floats

    @property
    def name(self) -> str:
        """The name of the map's file."""
        return self.loaded.file.path.name

    @property
    def rms_factor(self) -> tuple[float, float]:
        """The factor that corrects the quoted rms, and its error."""
        root = math.sqrt(self.alpha.mean)
        return root, self.alpha.sd / (2 * root)

    @property
    def uneven_in(self) -> list[str]:
        """The ways, if any, in which the noise departs from one white level."""
        splits = {"multipole": self.by_multipole, "depth": self.by_depth}
        return [name for name, split in splits.items() if not split.is_even(self.alpha.mean)]

    def summary(self) -> dict[str, Any]:
        """Give the entries of ``summary.json`` for this map."""
        sigma0 = self.loaded.source.sigma0_microkelvin
        factor, error = self.rms_factor
        return {
            "map": self.name,
            "alpha": asdict(self.alpha),
            "rms_factor": {"mean": factor, "sd": error},
            "sigma0_uK": sigma0
            and {"quoted": sigma0, "mean": sigma0 * factor, "sd": sigma0 * error},
            "direct": self.direct and asdict(self.direct),
            "white": not self.uneven_in,
            "by_multipole": asdict(self.by_multipole),
            "by_depth": asdict(self.by_depth),
            "nside": self.loaded.file.nside,
            "lmax": self.lmax,
            "pixels_used": self.pixels_used,
            "pixels_left_out": self.loaded.left_out(),
        }


def examine(
    maps: Sequence[LoadedMap],
    observations: Sequence[Observation],
    sampler: Sampler,
    chain: Chain,
    seed: int,
) -> list[MapFindings]:
    """Make a Wiener filter and a sky draw at the chain's centre, and test each map."""
    posterior = sampler.model.sky
    variance = chain.bins.per_degree(np.median(chain.amplitudes, axis=(0, 1)))
    variance += chain.sources.mean() * posterior.source_shape
    alpha = chain.noise_scales.mean(axis=(0, 1))
    findings = []
    with single_threaded_blas():
        wiener = posterior.mean(variance, alpha)
        realisation = posterior.draw(wiener, variance, alpha, np.random.default_rng(seed))
        for index, (loaded, observation) in enumerate(zip(maps, observations, strict=True)):
            whitened = WhitenedMap.of(observation)
            residual = whitened.residual(posterior.in_microkelvin(realisation))
            has_room = observation.lmax + 1 < 3 * observation.nside
            findings.append(
                MapFindings(
                    loaded,
                    observation.lmax,
                    observation.pixels_used,
                    chain.estimate(index),
                    estimate_from_residual(observation, residual) if has_room else None,
                    residuals.by_multipole(whitened, residual),
                    residuals.by_depth(whitened, residual),
                    whitened.smoothed(posterior.in_microkelvin(wiener)),
                    np.where(observation.used, residual, np.nan),
                )
            )
    return findings

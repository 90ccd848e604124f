"""The fast solver and the sampler against dense matrices, with mask, beam and uneven noise."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from skysift.arrays import Floats
from skysift.cmb import Chain, Observation, harmonics, sample
from skysift.cmb.chain import effective_size
from skysift.cmb.dense import DensePosterior, Marginal
from skysift.cmb.sky import SkyPosterior, whiten_all
from skysift.papers.groeneboom.skies import Truth
from skysift.papers.groeneboom.validation.controls import FAULTY_STEPS, Check

_SIGMAS = 4.0
_TWO_BINS = (2, 7)
_NAMES = ("α", "ln q of the first bin", "ln q of the second bin")


def wiener_check(truth: Truth) -> Check:
    """Measure the solve's error at the default tolerance. The control takes the noise as even."""
    seen, dense = truth.observation, DensePosterior(truth.observation)
    even = Observation(
        seen.temperature, seen.weights[seen.used].mean() ** -0.5, seen.beam, mask=seen.used
    )
    errors = []
    for observation in (seen, even):
        posterior = _posterior(observation, truth.cl, tolerance=1.0)
        wiener = posterior.mean(np.ones_like(truth.cl), np.ones(1))
        errors.append(dense.error(posterior.in_microkelvin(wiener), truth.cl))
    return Check("Wiener filter: error eᵀMe", (0, 1), *errors)


def covariance_check(truth: Truth, draws: int, rng: np.random.Generator) -> Check:
    """Whiten constrained realisations by the exact covariance, and test what is left for unity.

    The statistic is the χ² of all entries of their sample covariance, in standard deviations from
    its mean. The control whitens by the diagonal alone, as if multipoles were not coupled.
    """
    dense, posterior = (
        DensePosterior(truth.observation),
        _posterior(truth.observation, truth.cl, 0.05),
    )
    ones, alpha = np.ones_like(truth.cl), np.array([truth.alpha])
    near = posterior.mean(ones, alpha)
    skies = [posterior.in_microkelvin(posterior.draw(near, ones, alpha, rng)) for _ in range(draws)]
    fluctuations = (skies - dense.wiener(truth.cl, truth.alpha))[:, harmonics.size(1) :]
    precision = dense.precision(truth.cl, truth.alpha)
    scores = []
    for factor in (scipy.linalg.cholesky(precision), np.diag(np.diag(precision) ** 0.5)):
        white = fluctuations @ factor.T
        modes = white.shape[1]
        entries = modes * (modes + 1) / 2
        chi2 = draws / 2 * np.sum((white.T @ white / draws - np.eye(modes)) ** 2)
        scores.append((chi2 - entries) / math.sqrt(2 * entries * (1 + 2 * modes / draws)))
    return Check("Constrained realisations: covariance, in σ", (-_SIGMAS, _SIGMAS), *scores)


@dataclass(frozen=True)
class MarginalChecks:
    """The marginal posteriors of α and of two bins: sampled, sampled with a fault, and exact."""

    chain: Chain
    faulty: Chain
    exact: list[Marginal]

    @classmethod
    def run(cls, truth: Truth, draws: int, rng: np.random.Generator) -> MarginalChecks:
        """Run both samplers with the default prior, and integrate the posterior on a grid."""
        seen, cl = truth.observation, truth.cl
        chain = sample(seen, cl, draws=draws, rng=rng, bins=_TWO_BINS)
        faulty = sample(seen, cl, draws=draws // 4, rng=rng, bins=_TWO_BINS, steps=FAULTY_STEPS)
        grid = truth.alpha * np.linspace(0.4, 2, 161)
        return cls(chain, faulty, DensePosterior(seen).marginals(chain.fiducial, chain.bins, grid))

    def panels(self) -> dict[str, tuple[Floats, Marginal]]:
        """Pair each quantity's draws with its exact marginal."""
        return dict(zip(_NAMES, zip(_quantities(self.chain), self.exact, strict=True), strict=True))

    def checks(self) -> list[Check]:
        """Compare the mean and the variance of each, in Monte Carlo standard errors."""
        quantities = zip(
            _NAMES, _quantities(self.chain), _quantities(self.faulty), self.exact, strict=True
        )
        return [
            Check(
                f"{name}: worse of mean and variance, in σ",
                (0, _SIGMAS),
                _discrepancy(ours, exact),
                _discrepancy(faulty, exact),
            )
            for name, ours, faulty, exact in quantities
        ]


def _posterior(observation: Observation, cl: Floats, tolerance: float) -> SkyPosterior:
    return SkyPosterior(whiten_all(observation), cl, np.ones(1), tolerance)


def _quantities(chain: Chain) -> list[Floats]:
    return [chain.alpha, *np.moveaxis(np.log(chain.amplitudes), -1, 0)]


def _discrepancy(draws: Floats, exact: Marginal) -> float:
    score = (draws - exact.mean) / exact.sd
    return max(
        float(abs(moment.mean()) / moment.std() * np.sqrt(effective_size(moment)))
        for moment in (score, score**2 - 1)
    )

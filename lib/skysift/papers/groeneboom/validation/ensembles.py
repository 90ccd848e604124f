"""Many small skies with a known truth, to test the errors on α and the intervals on C_l."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import sample
from skysift.papers.groeneboom.skies import SkyKind
from skysift.papers.groeneboom.validation.controls import Check
from skysift.parallel import Progress, map_tasks

ALPHA_RANGE = (0.8, 2.0)
FIDUCIAL_ERROR = 0.25
LOW_MULTIPOLES = 5
_MEAN_LIMIT, _SPREAD_LIMITS, _SKIES_FOR_THOSE = 0.35, (0.77, 1.25), 100


@dataclass(frozen=True, eq=False)
class Ensemble:
    """What the posteriors of many skies made of the truth.

    Attributes
    ----------
    pulls
        (mean - truth) / sd of α, for each sky.
    low_ranks, high_ranks
        The share of the draws that lie below the true C_l: as (skies, l) for the lowest
        multipoles from the quadrupole up, and for all the other bins of all skies.
    """

    pulls: Floats
    low_ranks: Floats
    high_ranks: Floats

    @classmethod
    def run(
        cls,
        kind: SkyKind,
        skies: int,
        rng: np.random.Generator,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> Ensemble:
        """Simulate and sample `skies` maps. `options` go to `sample`."""
        results = map_tasks(
            _one_sky, (kind, options), rng.spawn(skies), executor=executor, progress=progress
        )
        pulls, low, high = zip(*results, strict=True)
        return cls(np.array(pulls), np.array(low), np.concatenate(high))

    def bias_check(self, name: str, control: Ensemble) -> Check:
        """Hold the mean pull within limits, which widen for fewer than 100 skies."""
        limit = self._slack * _MEAN_LIMIT
        means = float(self.pulls.mean()), float(control.pulls.mean())
        return Check(f"{name}: mean pull of α", (-limit, limit), *means)

    def checks(self, name: str, control: Ensemble) -> list[Check]:
        """Test the pulls' mean and spread, and the level of the intervals on C_l."""
        low, high = (1 + self._slack * (limit - 1) for limit in _SPREAD_LIMITS)
        return [
            self.bias_check(name, control),
            Check(f"{name}: rms pull of α", (low, high), _rms(self.pulls), _rms(control.pulls)),
            *(
                _coverage_check(f"{name}: {what}", level, ours, theirs)
                for what, ours, theirs in [
                    (f"l = 2 to {LOW_MULTIPOLES + 1}", self.low_ranks, control.low_ranks),
                    ("higher bins", self.high_ranks, control.high_ranks),
                ]
                for level in (0.68, 0.95)
                if ours.size and theirs.size  # the smallest skies have no higher bin
            ),
        ]

    @property
    def _slack(self) -> float:
        return math.sqrt(max(1, _SKIES_FOR_THOSE / len(self.pulls)))


def coverage(ranks: Floats, level: float) -> float:
    """Give the share of central intervals of `level` that hold the truth."""
    return float(np.mean(np.abs(ranks - 0.5) < level / 2))


def quadrupole_check(ensembles: Sequence[Ensemble], controls: Sequence[Ensemble]) -> Check:
    """Test that the true quadrupole lies, on average, in the middle of its posterior."""
    ours, theirs = (
        np.concatenate([e.low_ranks[:, 0] for e in group]) for group in (ensembles, controls)
    )
    limit = 3.5 / math.sqrt(12 * ours.size)
    return Check("Mean rank of the true C₂", (0.5 - limit, 0.5 + limit), ours.mean(), theirs.mean())


def _coverage_check(name: str, level: float, ours: Floats, control: Floats) -> Check:
    # Two points allow for the draws' correlation, and the rest is binomial scatter.
    limit = 0.02 + 3.5 * math.sqrt(level * (1 - level) / ours.size)
    limits = (level - limit, min(level + limit, 1))
    return Check(
        f"{name}, in {level:.0%} interval", limits, coverage(ours, level), coverage(control, level)
    )


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _one_sky(
    shared: tuple[SkyKind, dict[str, Any]], rng: np.random.Generator
) -> tuple[float, Floats, Floats]:
    kind, options = shared
    truth = kind.simulate(rng, alpha=math.exp(rng.uniform(*np.log(ALPHA_RANGE))))
    # Off in overall level, and by as much again in a ripple that no overall factor can mend.
    degree = np.arange(len(truth.cl))
    ripple = 1 + FIDUCIAL_ERROR * np.sin(degree / kind.nside * 3 + rng.uniform(0, 2 * np.pi))
    fiducial = truth.cl * ripple * (1 + FIDUCIAL_ERROR * rng.choice([-1, 1]))
    chain = sample(truth.observation, fiducial, rng=rng, **options)

    # A bin's amplitude estimates the true spectrum over its fiducial, averaged by information.
    bins, used = chain.bins, slice(2, chain.bins.lmax + 1)
    ratio = np.pad(truth.cl[used] / chain.fiducial[used], (2, 0))
    true_amplitudes = bins.sums(ratio * bins.information) / bins.sums(bins.information)
    # n draws leave n + 1 gaps. A random place in the truth's gap is uniform, however small n is.
    below = np.sum(chain.amplitudes[0] < true_amplitudes, axis=0)
    ranks = (below + rng.uniform(size=below.size)) / (chain.draws + 1)
    of_degree = bins.per_degree(ranks)[2 : 2 + LOW_MULTIPOLES]
    mean, sd = chain.moments()
    return (mean - truth.alpha) / sd, of_degree, ranks[bins.starts >= 2 + LOW_MULTIPOLES]

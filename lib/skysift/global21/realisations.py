"""Simulate and fit a reference's data in batches, keeping a few numbers of each fit."""

from __future__ import annotations  # or help() would look for Extractor

from collections.abc import Sequence
from concurrent.futures import Executor
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from skysift.arrays import Floats, Ints
from skysift.global21.search import Solution
from skysift.global21.simulator import Simulator
from skysift.global21.statistics import bias_statistic
from skysift.global21.verdict import Summary
from skysift.parallel import Batch, Progress, map_tasks

if TYPE_CHECKING:
    from skysift.global21.extractor import Extractor

TASK_SIZE = 256


@dataclass(frozen=True)
class Draws:
    """One extractor's statistics for some realisations."""

    summary: Summary
    bias: dict[str, Floats]  # ε, of the components for which it was measured

    @classmethod
    def joined(cls, parts: Sequence[Draws]) -> Draws:
        """Put several batches end to end."""
        bias = {name: np.concatenate([part.bias[name] for part in parts]) for name in parts[0].bias}
        return cls(Summary.joined([part.summary for part in parts]), bias)


@dataclass(frozen=True)
class Realisations:
    """Simulated data that are never stored, but come out the same whenever they are fitted."""

    simulator: Simulator
    batches: Sequence[Batch]

    def fit(
        self,
        extractors: Sequence[Extractor],
        measured: Sequence[str],
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> list[Draws]:
        """Fit them with each extractor, and measure ε for the components named."""
        shared = self.simulator, extractors, measured
        batches = deepcopy(self.batches)  # drawing would move their generators on
        results = map_tasks(_fit_batch, shared, batches, executor=executor, progress=progress)
        return [Draws.joined(parts) for parts in zip(*results, strict=True)]


def _fit_batch(
    shared: tuple[Simulator, Sequence[Extractor], Sequence[str]], batch: Batch
) -> list[Draws]:
    simulator, extractors, measured = shared
    size = extractors[0].batch_size
    picks: list[Ints] = []
    kept: list[list[tuple[Solution, Summary]]] = [[] for _ in extractors]
    for start in range(0, batch.size, size):
        picked, data = simulator.draw(min(size, batch.size - start), batch.rng)
        picks.append(picked)
        for extractor, results in zip(extractors, kept, strict=True):
            fit = extractor.fit(data)
            # A fit that infers its noise has χ² = 1, but here the true level is known.
            summary, excess = Summary.of(fit), fit.noise_scale / simulator.noise_scale
            results.append((fit.solution, replace(summary, chi2_red=summary.chi2_red * excess**2)))

    draws = []
    for extractor, results in zip(extractors, kept, strict=True):
        solutions, summaries = zip(*results, strict=True)
        solution, search, bias = Solution.joined(solutions), extractor.search, {}
        for name in measured:
            index = list(extractor.components).index(name)
            error = search.means(index, solution) - simulator.truth(index, np.concatenate(picks))
            bias[name] = bias_statistic(error, search.errors(index, solution))
        draws.append(Draws(Summary.joined(summaries), bias))
    return draws

"""Chains started far apart, with and without the fluctuation move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import Sampler, State
from skysift.cmb.chain import effective_size, r_hat
from skysift.cmb.model import Step
from skysift.papers.groeneboom.skies import Truth
from skysift.parallel import Progress, map_tasks

STARTING_FACTORS = (0.25, 0.5, 2.0, 4.0)


@dataclass(frozen=True, eq=False)
class Histories:
    """Every draw of α and of the bins' amplitudes, from the start of burn-in."""

    alpha: Floats
    amplitudes: Floats
    burn_in: int

    @classmethod
    def run(
        cls,
        truth: Truth,
        steps: Sequence[Step],
        draws: int,
        rng: np.random.Generator,
        progress: Progress | None = None,
    ) -> Histories:
        """Start α at each of `STARTING_FACTORS` times the truth, and the spectrum inversely."""
        sampler = Sampler(truth.observation, truth.cl, steps=steps)
        starts = [sampler.start(rng, offset=factor) for factor in STARTING_FACTORS]
        histories = np.array(map_tasks(_history, (sampler, draws), starts, progress=progress))
        return cls(histories[..., 0], histories[..., 2:], 1 - starts[0].iteration)

    @property
    def alpha_r_hat(self) -> float:
        """R-hat of α after burn-in."""
        return float(r_hat(self.alpha[:, self.burn_in :]))

    @property
    def worst_r_hat(self) -> float:
        """The largest R-hat of any bin after burn-in."""
        return float(r_hat(self.amplitudes[:, self.burn_in :]).max())

    @property
    def slowest_bin(self) -> float:
        """The most draws that any bin needs for one independent value."""
        kept = self.amplitudes[:, self.burn_in :]
        return float(kept[..., 0].size / effective_size(kept).min())


def _history(shared: tuple[Sampler, int], state: State) -> Floats:
    sampler, draws = shared
    history = [state.values]
    while state.iteration < draws:
        state, _ = sampler.step(state)
        history.append(state.values)
    return np.array(history)

"""The folder of a long run: tied to one set of inputs, and resumed from its checkpoint."""

import math
import time
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skysift.cmb import Chain, Sampler
from skysift.cmb.chain import r_hat
from skysift.io.chains import CHECKPOINT, read_chain, read_checkpoint, write_checkpoint
from skysift.io.errors import InputError
from skysift.io.outputs import Recogniser
from skysift.io.stored import Format
from skysift.parallel import Progress
from skysift.workflows.report import is_report

SUMMARY = Format("skysift-noise-summary", 2)
RESULTS: dict[str, Recogniser] = {
    "summary.json": SUMMARY.read_json,
    "report.html": is_report,
    "chain.nc": read_chain,
    "checkpoint.npz": CHECKPOINT.is_in_arrays,
}
LEAST_DRAWS, MOST_DRAWS, DRAWS_BETWEEN_TESTS = 60, 2000, 20
ALPHA_R_HAT, SPECTRUM_R_HAT, MONTE_CARLO_SHARE = 1.05, 1.2, 0.1
_CHECKPOINTS, _SECONDS_AT_RISK = 40, 20.0  # at least so many in a run, and at least so often


def has_converged(chain: Chain) -> bool:
    """Tell whether the chains agree, and each α's Monte Carlo error is a tenth of its own."""
    estimates = [chain.estimate(index) for index in range(len(chain.degrees_of_freedom))]
    precise = all(e.monte_carlo_error < MONTE_CARLO_SHARE * e.sd for e in estimates)
    disagree = any(e.r_hat > ALPHA_R_HAT for e in estimates)  # never true of one chain's NaN
    return precise and not disagree and not np.any(r_hat(chain.amplitudes) > SPECTRUM_R_HAT)


@dataclass(frozen=True)
class RunFolder:
    """A folder, with the inputs and parameters of the run that it is for."""

    path: Path
    run: Mapping[str, Any]

    def earlier_draws(self) -> Chain | None:
        """Give what an earlier run of the same job left here, refusing the work of any other."""
        if (self.path / "checkpoint.npz").exists():
            chain, run = read_checkpoint(self.path / "checkpoint.npz")
            self._refuse_other(run)
            return chain
        if (self.path / "summary.json").exists():
            self._refuse_other(SUMMARY.read_json(self.path / "summary.json"))
            if (self.path / "chain.nc").exists():
                return read_chain(self.path / "chain.nc")
        return None

    def sample(
        self,
        sampler: Sampler,
        chain: Chain | None,
        draws: int | None,
        executor: Executor | None,
        progress: Progress | None,
    ) -> Chain:
        """Carry `chain` on, or start one, until it has `draws` draws or has converged.

        Convergence is tested at fixed lengths, so that where a run stops never depends on where
        it was interrupted.
        """
        parameters = self.run["parameters"]
        generators = np.random.default_rng(parameters["seed"]).spawn(parameters["chains"])
        states = tuple(sampler.start(generator) for generator in generators)
        burn_in, goal = -states[0].iteration, draws or LEAST_DRAWS
        affordable = 1
        while True:
            states = chain.state if chain else states
            done = states[0].iteration
            if progress:
                progress(burn_in + min(done, goal), burn_in + goal)
            if chain and done >= goal:
                if draws or done >= MOST_DRAWS or (done == goal and has_converged(chain)):
                    return chain
                goal += DRAWS_BETWEEN_TESTS
                continue
            count = min(affordable, math.ceil((burn_in + goal) / _CHECKPOINTS), goal - done)
            start = time.monotonic()
            part = sampler.advance(states, count, executor)
            affordable = max(1, int(count * _SECONDS_AT_RISK / (time.monotonic() - start)))
            chain = chain.followed_by(part) if chain else part
            write_checkpoint(self.path / "checkpoint.npz", chain, self.run)

    def _refuse_other(self, earlier: Mapping[str, Any]) -> None:
        then, now = _identity(earlier), _identity(self.run)
        changed = [key for key in {**now, **then} if then.get(key) != now.get(key)]
        if changed:
            raise InputError(
                self.path,
                f"it holds a run with another {', '.join(changed)}. "
                "Choose another --out, or remove this folder to start afresh.",
            )


def _identity(run: Mapping[str, Any]) -> dict[str, Any]:
    """Tell runs apart by their files' contents, whatever the names, and by all but their length."""
    files = {f"{role} file": file["sha256"] for role, file in run["inputs"].items()}
    return files | {key: value for key, value in run["parameters"].items() if key != "draws"}

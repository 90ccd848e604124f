"""How often the verdict and the bands are wrong, on fresh draws that are in no training set."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from skysift.arrays import Bools, Floats
from skysift.global21 import Reference, TooFewCurvesError, bias_statistic
from skysift.papers.bassett.analysis import paper_p_values, paper_rejects
from skysift.papers.bassett.experiment import TRAINING_SIGNALS, Experiment, Family
from skysift.parallel import Progress, map_tasks, seeded_batches

LEVELS = (0.68, 0.95)
_BATCH = 250


@dataclass(frozen=True)
class Trial:
    """New training sets, their reference, and fresh data to judge with it.

    A trial takes its noise level from one fresh sky, and all its data have that noise. With
    `mismatched_noise` each has its own sky's instead, and is still fitted with the trial's.
    """

    family: Family
    curves: int
    realisations: int
    draws: int
    number: int = 0
    mismatched_noise: bool = False


@dataclass(frozen=True)
class Rates:
    """Shares of the fresh draws, each without priors and then with them."""

    false_alarms: Floats
    paper_false_alarms: Floats
    coverage: Floats  # with a column for each of LEVELS, as are the next two
    raw_coverage: Floats  # of 1 and 2 times the posterior's σ
    variance_coverage: Floats  # if ε scales the variance, as Section 2.2.1 has it
    refused: float  # whether the library would have declined to give a verdict


def measure_rates[Name](
    experiment: Experiment,
    groups: Mapping[Name, Sequence[Trial]],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> dict[Name, Rates]:
    """Run named groups of trials, and return each group's mean rates."""
    trials = [trial for group in groups.values() for trial in group]
    results = iter(map_tasks(_run, experiment, trials, executor=executor, progress=progress))
    means = {}
    for name, group in groups.items():
        measured = [vars(next(results)).values() for _ in group]
        means[name] = Rates(*(np.mean(each, axis=0) for each in zip(*measured, strict=True)))
    return means


def trials(
    family: Family,
    curves: int,
    realisations: int,
    draws: int,
    sets: int,
    *,
    mismatched_noise: bool = False,
) -> list[Trial]:
    """Share `draws` among several independent training sets."""
    each = -(-draws // sets)
    return [Trial(family, curves, realisations, each, n, mismatched_noise) for n in range(sets)]


def _run(experiment: Experiment, trial: Trial) -> Rates:
    rng = experiment.rng(trial.family, trial.curves, trial.number)

    def fresh_foregrounds(count: int, rng: np.random.Generator) -> Floats:
        return experiment.foregrounds(experiment.draw_skies(trial.family, count, rng))

    shuffled = rng.permutation(experiment.all_signals)
    training_signals, fresh_signals = np.split(shuffled, [min(trial.curves, TRAINING_SIGNALS)])
    noise = experiment.noise(fresh_foregrounds(1, rng)[0])
    extractor = experiment.extractor(
        fresh_foregrounds(trial.curves, rng), noise, prior=True, signals=training_signals
    )
    try:
        reference, refused = extractor.reference(trial.realisations, rng=rng), False
    except TooFewCurvesError:
        reference, refused = (
            extractor.reference(trial.realisations, rng=rng, curves_per_mode=0),
            True,
        )

    outcomes = []
    for batch in seeded_batches(trial.draws, _BATCH, rng):
        foregrounds = fresh_foregrounds(batch.size, batch.rng)
        signals = batch.rng.choice(fresh_signals, batch.size)
        true_noise = experiment.noise(foregrounds) if trial.mismatched_noise else noise
        data = experiment.observe(foregrounds, signals, true_noise, batch.rng)
        outcomes.append(
            [_score(each, data, signals) for each in (reference.without_priors, reference)]
        )
    verdict, paper, *coverages = np.concatenate(outcomes, axis=2).mean(axis=2).T
    calibrated, raw, variance = np.reshape(coverages, (3, len(LEVELS), 2)).mT
    return Rates(verdict, paper, calibrated, raw, variance, refused)


def _score(reference: Reference, data: Floats, signals: Floats) -> list[Bools]:
    """Tell for each draw whether it is rejected, by either rule, and whether each band holds."""
    fit = reference.extractor.fit(data)
    error, raw = fit.mean["signal"] - signals, fit.std["signal"]
    widths = [reference.band(fit, "signal", level)[1] - fit.mean["signal"] for level in LEVELS]
    widths += [raw, 2 * raw, *(np.sqrt(width * raw) for width in widths)]
    rejections = [~reference.judge(fit).accepted, paper_rejects(paper_p_values(reference, fit))]
    return rejections + [bias_statistic(error, width) < 1 for width in widths]

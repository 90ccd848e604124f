"""The posterior of a signal model's parameters, with the foreground marginalised analytically.

The idea is that of Rapetti et al. (2020): a chain need only explore what is not linear.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from skysift.arrays import Floats, in_unit
from skysift.global21.factorise import thin_qr
from skysift.global21.fit import Fit
from skysift.global21.overlap import other_names, whitened_modes
from skysift.global21.signals import flattened_gaussian
from skysift.parallel import Progress, single_threaded_blas

MOST_FREQUENCIES = 4096

_MARGINALISED = 0.3  # σ: every mode whose typical weight is above this
_FEWEST_STARTS, _MOST_STARTS = 24, 400
_WALKERS_PER_PARAMETER = 8
_STEPS_AT_ONCE = 500
_LENGTH = 50  # autocorrelation times that a chain needs before they can be trusted
_BURN_IN = 5


@dataclass(frozen=True)
class SignalModel:
    """A curve in kelvin as a function of some parameters, each uniform between two bounds."""

    curve: Callable[..., Floats]
    bounds: Mapping[str, tuple[float, float]]

    @classmethod
    def flattened_gaussian(cls, frequencies: Floats) -> SignalModel:
        """Make the trough of Bowman et al. (2018), up to 2 K deep and centred within the band."""
        frequencies = in_unit(frequencies, "MHz", "frequency")
        low, high = float(frequencies.min()), float(frequencies.max())
        return cls(
            lambda depth, *shape: flattened_gaussian(frequencies, -depth, *shape),
            {
                "depth [K]": (0.0, 2.0),
                "centre [MHz]": (low, high),
                "width [MHz]": ((high - low) / 50, high - low),
                "flattening": (0.1, 20.0),
            },
        )


SIGNAL_MODELS = {"flattened-gaussian": SignalModel.flattened_gaussian}
"""The models that ``skysift extract`` offers, each made from the frequencies."""


@dataclass(frozen=True)
class Posterior:
    """Draws of a model's parameters.

    Attributes
    ----------
    samples
        One draw a row, after burn-in and thinning, with a column for each of `names`.
    best
        The most likely parameters.
    chi2_red
        There, χ² for each degree of freedom at the stated noise.
    rms
        There, the rms residual in units of that noise.
    effective_size
        The number of independent draws that the chain is worth.
    reaches_noise
        Whether the best fit's χ² is one that noise alone could leave.
    converged
        Whether the chain is 50 autocorrelation times long.
    """

    names: tuple[str, ...]
    samples: Floats
    best: Floats
    chi2_red: float
    rms: float
    effective_size: float
    reaches_noise: bool
    converged: bool

    def interval(self, level: float = 0.68) -> Floats:
        """Return the ends of each parameter's central interval, as (2, parameters)."""
        return np.quantile(self.samples, [(1 - level) / 2, (1 + level) / 2], axis=0)


class MarginalLikelihood:
    """The likelihood of a component's curve s, whatever the weights of the others' modes.

    With P projecting out those modes, -2 ln L = |P C^-1/2 (y - Ψ s)|² + constant. One QR
    factorisation reduces that to as many terms as s has values. The fit supplies the data and the
    others' priors. If it infers the noise scale, that is marginalised too, with a prior uniform in
    its logarithm.

    Attributes
    ----------
    modes
        How many modes of each other component are marginalised: all that the fit chose, and all
        that reach 0.3σ in the training curves. The fit's alone may be far too few, since where
        there is overlap the signal's modes stand in for the foreground's, as a model cannot.
    good_chi2
        The greatest χ² that noise alone is likely to leave: 4σ above its mean.
    """

    def __init__(self, fit: Fit, component: str = "signal") -> None:
        extractor = fit.extractor
        channels, level = extractor.search.channels, _MARGINALISED * fit.noise_scale
        others = other_names(fit, component)
        self.modes = {
            name: max(
                fit.modes[name],
                min(extractor.bases[name].modes_above(level), extractor.most_modes[name]),
            )
            for name in others
        }
        wanted = extractor.components[component]
        columns = wanted.curves.shape[1]
        if columns > MOST_FREQUENCIES:
            raise ValueError(f"There are {columns} frequencies; the limit is {MOST_FREQUENCIES}.")
        data = fit.model + fit.residuals * extractor.noise
        for name in others:
            data = data - extractor.components[name].expand(extractor.bases[name].offset)
        prior_rows, prior_targets = _priors(fit, self.modes)
        modes = np.vstack([whitened_modes(fit, *chosen) for chosen in self.modes.items()])
        axes = thin_qr(np.vstack([modes.T, prior_rows]))[0]

        placed = channels.whiten(np.vstack([wanted.expand(np.eye(columns)), data])).T
        placed = np.vstack([placed, np.pad(prior_targets[:, None], [(0, 0), (columns, 0)])])
        placed -= axes @ (axes.T @ placed)
        triangle = linalg.qr(placed, mode="r", overwrite_a=True)[0][: columns + 1]
        self._matrix, self._data = triangle[:, :-1].copy(), triangle[:, -1]
        self._infer_noise = extractor.search.infer_noise
        self.channels = channels.count
        self.degrees_of_freedom = spare = len(placed) - axes.shape[1]
        self.good_chi2 = fit.noise_scale**2 * (spare + 4 * np.sqrt(2 * spare))

    def terms(self, curves: Floats) -> Floats:
        """Return numbers whose squares sum to the least χ² that each curve allows."""
        return self._data - curves @ self._matrix.T

    def __call__(self, curves: Floats) -> Floats:
        """Return ln L, less a constant, for each row of curves."""
        chi2 = np.sum(self.terms(curves) ** 2, axis=-1)
        return -self.degrees_of_freedom / 2 * np.log(chi2) if self._infer_noise else -chi2 / 2


def sample_model(
    fit: Fit,
    model: SignalModel,
    *,
    rng: np.random.Generator,
    component: str = "signal",
    most_steps: int = 10_000,
    progress: Progress | None = None,
) -> Posterior:
    """Put a model in the place of one of a fit's components, and sample it with emcee.

    The walkers start at the best of up to 400 least-squares fits, and may miss a second peak as
    good. They run until the chain is 50 autocorrelation times long, or for `most_steps`.
    """
    import emcee  # slow to import, and seldom needed

    low, high = np.array(list(model.bounds.values()), dtype=float).T
    if not np.all((low < high) & np.isfinite(high - low)):
        raise ValueError(f"Each parameter needs finite bounds, the lower first: {model.bounds}.")
    likelihood = MarginalLikelihood(fit, component)

    def log_posterior(walkers: Floats) -> Floats:
        inside = np.all((walkers >= low) & (walkers <= high), axis=1)
        values = np.full(len(walkers), -np.inf)
        if inside.any():
            values[inside] = likelihood(np.array([model.curve(*row) for row in walkers[inside]]))
        return values

    with single_threaded_blas():
        best, chi2 = _best_fit(likelihood, model, low, high, rng)
        shape = max(16, _WALKERS_PER_PARAMETER * best.size), best.size
        start = best + 1e-3 * (rng.uniform(low, high, shape) - best)
        moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.StretchMove(), 0.2)]
        sampler = emcee.EnsembleSampler(*shape, log_posterior, moves=moves, vectorize=True)
        seeded = np.random.RandomState(rng.integers(2**32)).get_state()
        state = emcee.State(start, random_state=seeded)
        while True:
            state = sampler.run_mcmc(state, min(_STEPS_AT_ONCE, most_steps - sampler.iteration))
            steps = sampler.iteration
            with np.errstate(invalid="ignore"):  # a walker that has not moved gives NaN
                time = sampler.get_autocorr_time(discard=steps // 5, tol=0).max()
            time = np.clip(np.nan_to_num(time, nan=steps), 1, steps)
            burn_in = int(min(steps // 2, max(steps // 5, _BURN_IN * time)))
            converged = steps - burn_in >= _LENGTH * time
            if progress:
                progress(steps, steps if converged else most_steps)
            if converged or steps >= most_steps:
                break
    thin = int(np.clip(time / 4, 1, steps - burn_in))
    return Posterior(
        names=tuple(model.bounds),
        samples=sampler.get_chain(discard=burn_in, thin=thin, flat=True),
        best=best,
        chi2_red=chi2 / (likelihood.degrees_of_freedom - best.size),
        rms=float(np.sqrt(chi2 / likelihood.channels)),
        effective_size=float(shape[0] * (steps - burn_in) / time),
        reaches_noise=bool(chi2 <= likelihood.good_chi2),
        converged=bool(converged),
    )


def _best_fit(
    likelihood: MarginalLikelihood,
    model: SignalModel,
    low: Floats,
    high: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, float]:
    from scipy.optimize import least_squares

    def terms(parameters: Floats) -> Floats:
        return likelihood.terms(model.curve(*parameters))

    # Most starts end on a lesser peak, so go on until one reaches the noise.
    best, least = low, np.inf
    for tried, start in enumerate(rng.uniform(low, high, (_MOST_STARTS, low.size)), start=1):
        found = least_squares(terms, start, bounds=(low, high), x_scale=high - low, max_nfev=100)
        if 2 * found.cost < least:
            best, least = found.x, 2 * float(found.cost)
        if tried >= _FEWEST_STARTS and least <= likelihood.good_chi2:
            break
    return best, least


def _priors(fit: Fit, counts: Mapping[str, int]) -> tuple[Floats, Floats]:
    """Write the priors of some components as extra measurements of their weights."""
    extractor = fit.extractor
    has_prior = dict(zip(extractor.components, extractor.search.priors, strict=True))
    blocks = []
    targets: list[float] = []
    for name, count in counts.items():
        if not has_prior[name]:
            blocks.append(np.empty((0, count)))
            continue
        prior = extractor.bases[name].prior
        weight = prior.slack[count - 1] ** -0.5
        blocks.append(
            np.vstack([np.diag(1 / prior.spread[:count]), weight * prior.direction[:count]])
        )
        targets += [*[0.0] * count, weight * prior.target]
    return linalg.block_diag(*blocks), np.array(targets)

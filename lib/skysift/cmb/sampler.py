"""The Gibbs sampler for the sky, its spectrum and the noise scale α."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Floats
from skysift.cmb import harmonics, leakage
from skysift.cmb.binning import Bins, SpectrumPrior
from skysift.cmb.chain import DRAWN, Chain, State
from skysift.cmb.joint_steps import rescale_fluctuation, trade_sources
from skysift.cmb.model import Context, Model, Point, Step
from skysift.cmb.observation import Observation
from skysift.cmb.pilot import run_pilot
from skysift.cmb.sky import checked_spectrum, whiten_all
from skysift.cmb.steps import draw_noise_scale, draw_sky, draw_spectrum
from skysift.cmb.whitening import WhitenedMap
from skysift.parallel import Progress, map_tasks, single_threaded_blas

STEPS: tuple[Step, ...] = (draw_sky, rescale_fluctuation, draw_noise_scale, draw_spectrum)

_PIXEL_DRAWS_PER_TASK = 2e7
_ANCHORS_KEPT = 16
_SAME_INPUTS = 1e-8


class Sampler:
    """A posterior P(s, C_l, α | d), prepared once for any number of chains.

    Parameters
    ----------
    observation
        One map, or several of the same sky, each with an α of its own.
    cl
        A fiducial C_l in µK², from l = 0. It gives the shape within a bin, and predicts the sky
        beyond lmax, so pass all that you have of it.
    bins
        The first multipole of each bin. By default each bin holds a clear detection of the sky.
    cl_prior
        The prior on each bin's amplitude.
    alpha_prior_sd
        The width of a Gaussian prior on α about 1. The default is a flat prior.
    fixed_alpha
        Hold α at this value, as an analysis that trusts the quoted noise does with 1.
    point_sources
        Add a flat C_l, seen through the beam, and sample its level under a flat prior.
    check_leak
        Whether to refuse a map with enough sky beyond lmax to bias α.
    steps
        The moves that make one draw. The first must draw the sky.

    Raises
    ------
    UnresolvedNoiseError
        If a map's noise cannot be told from its sky.
    """

    def __init__(
        self,
        observation: Observation | Sequence[Observation],
        cl: ArrayLike,
        *,
        bins: ArrayLike | None = None,
        cl_prior: SpectrumPrior = "jeffreys",
        alpha_prior_sd: float = math.inf,
        fixed_alpha: float | None = None,
        point_sources: bool = False,
        check_leak: bool = True,
        steps: Sequence[Step] = STEPS,
    ) -> None:
        if not (alpha_prior_sd > 0 and (fixed_alpha is None or fixed_alpha > 0)):
            raise ValueError("alpha_prior_sd and fixed_alpha must be positive.")
        with single_threaded_blas():
            maps = whiten_all(observation)
            for whitened in maps:
                leakage.refuse_too_few_pixels(whitened)
            lmax = max(whitened.observation.lmax for whitened in maps)
            spectrum = checked_spectrum(cl, lmax)
            pilot = run_pilot(
                maps,
                spectrum,
                keep_lmax=bins is not None,
                check_leak=check_leak,
                point_sources=point_sources,
            )
        sky = pilot.posterior
        snr = sky.local_snr(np.ones(sky.lmax + 1), pilot.alpha)
        snr /= 1 + sky.local_snr(
            pilot.sources * sky.source_shape, pilot.alpha
        )  # sources act as noise
        self.model = Model(sky, Bins.of(snr, bins, cl_prior), alpha_prior_sd, fixed_alpha)
        self.fiducial = spectrum[: lmax + 1] * sky.cl.sum() / spectrum[: sky.lmax + 1].sum()
        self.steps = list(steps)
        if point_sources:
            self.steps.append(trade_sources)
        self._marks = np.concatenate([*map(_marks_of, maps), [spectrum[: lmax + 1].sum()]])
        self._pilot = Point(
            pilot.wiener, np.ones_like(self.model.bins.noise), pilot.alpha, pilot.sources
        )
        self._anchors: dict[bytes, Point] = {}
        self._sky_fraction = max(whitened.observation.sky_fraction for whitened in maps)

    def start(
        self, rng: np.random.Generator, *, burn_in: int | None = None, offset: float = 1.0
    ) -> State:
        """Start a chain at a random point, spread more widely than the posterior.

        The burn-in is by default 10 draws over the fraction of the sky in use. To test convergence,
        `offset` multiplies the starting α and divides the starting spectrum.
        """
        if burn_in is None:
            burn_in = math.ceil(10 / max(self._sky_fraction, 0.1))
        if burn_in < 0:
            raise ValueError(f"burn_in cannot be {burn_in}.")
        counts = np.array([term.degrees_of_freedom for term in self.model.sky.maps])
        alpha = self._pilot.alpha * np.exp(rng.normal(scale=3 * np.sqrt(2 / counts))) * offset
        amplitudes = np.exp(rng.normal(scale=np.minimum(2 * self.model.bins.error, 0.5))) / offset
        if self.model.fixed_alpha:
            alpha[:] = self.model.fixed_alpha
        values = _packed(replace(self._pilot, amplitudes=amplitudes, alpha=alpha))
        return State(int(rng.integers(2**63)), -burn_in, values, values, self._marks)

    def step(self, state: State) -> tuple[State, Point]:
        """Make one draw, and return the next state with it."""
        self._refuse_other_inputs(state)
        warming_up = state.iteration < 0
        anchor = self._pilot if warming_up else self._anchor_at(state.anchor)
        rng = np.random.default_rng([state.seed, warming_up, abs(state.iteration)])
        context = Context(self.model, anchor, warming_up, rng)
        point = self._unpacked(state.values)
        for move in self.steps:
            point = move(point, context)
            if self.model.fixed_alpha and np.any(point.alpha != self.model.fixed_alpha):
                raise ValueError(f"The step {move} changed α, which fixed_alpha holds.")
        values = _packed(point)
        anchored = values if warming_up else state.anchor
        return State(state.seed, state.iteration + 1, values, anchored, self._marks), point

    def advance(
        self, states: Sequence[State], count: int, executor: Executor | None = None
    ) -> Chain:
        """Take `count` steps in each chain, and return those that came after burn-in."""
        shapes = {(state.iteration, state.values.shape) for state in states}
        if len(shapes) != 1 or shapes.pop()[1] != _packed(self._pilot).shape:
            raise ValueError(
                "A run needs one or more states, of equal length and from these inputs."
            )
        results = map_tasks(_advance, self, [(state, count) for state in states], executor=executor)
        return Chain(
            **{key: np.array([draws[key] for _, draws in results]) for key in DRAWN},
            fiducial=self.fiducial,
            bins=self.model.bins,
            degrees_of_freedom=tuple(term.degrees_of_freedom for term in self.model.sky.maps),
            alpha_prior_sd=self.model.alpha_prior_sd,
            state=tuple(state for state, _ in results),
        )

    def run(
        self,
        states: Sequence[State],
        draws: int,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Chain:
        """Finish each chain's burn-in, then make and return `draws` more draws of each."""
        if draws < 1 or not states:
            raise ValueError("A run needs at least one chain and one draw.")
        total = draws + max(0, -states[0].iteration)
        pixels = sum(term.precision.grid.pixels for term in self.model.sky.maps)
        stride = math.ceil(min(_PIXEL_DRAWS_PER_TASK / pixels, 200))  # a few seconds of work
        parts = []
        for done in range(0, total, stride):
            parts.append(self.advance(states, min(stride, total - done), executor))
            states = parts[-1].state
            if progress:
                progress(min(done + stride, total), total)
        return Chain.followed_by(*parts)

    def _refuse_other_inputs(self, state: State) -> None:
        if not np.isnan(state.marks).all() and not (
            state.marks.shape == self._marks.shape
            and np.allclose(state.marks, self._marks, rtol=_SAME_INPUTS, atol=0)
        ):
            raise ValueError(
                "This state is from another map, noise, mask, beam or spectrum, so its chain "
                "cannot go on here. Start a new one."
            )

    def _unpacked(self, values: Floats) -> Point:
        maps, fixed = self._pilot.alpha.size, self.model.fixed_alpha
        alpha = np.full(maps, float(fixed)) if fixed else values[:maps]
        return Point(self._pilot.sky, values[maps + 1 :], alpha, float(values[maps]))

    def _anchor_at(self, values: Floats) -> Point:
        if (anchor := self._anchors.get(values.tobytes())) is None:
            anchor = self._unpacked(values)
            anchor = replace(
                anchor, sky=self.model.sky.mean(self.model.variance(anchor), anchor.alpha)
            )
            if len(self._anchors) >= _ANCHORS_KEPT:
                self._anchors.clear()
            self._anchors[values.tobytes()] = anchor
        return anchor


def _marks_of(whitened: WhitenedMap) -> Floats:
    """Unlike a hash, sums survive the round-off by which inputs differ between machines."""
    observation, squares = whitened.observation, whitened.values**2
    sums = observation.weights, observation.beam**2, squares, squares * np.arange(squares.size)
    return np.array([whitened.degrees_of_freedom, *map(np.sum, sums)])


def _packed(point: Point) -> Floats:
    return np.concatenate([point.alpha, [point.sources], point.amplitudes])


def _advance(sampler: Sampler, task: tuple[State, int]) -> tuple[State, dict[str, Floats]]:
    state, count = task
    draws: dict[str, list[Any]] = {key: [] for key in DRAWN}
    for _ in range(count):
        state, point = sampler.step(state)
        power = sampler.model.bins.sums(harmonics.degree_sums(point.sky.modes**2))
        record = point.alpha, point.amplitudes, point.sources, point.sky.misfits, power
        for key, value in zip(DRAWN, record, strict=True):
            draws[key].append(value)
    burnt = max(0, count - state.iteration)
    return state, {key: np.array(values)[burnt:] for key, values in draws.items()}


def sample(
    observation: Observation | Sequence[Observation],
    cl: ArrayLike,
    *,
    draws: int = 200,
    chains: int = 1,
    rng: np.random.Generator | int | None = None,
    burn_in: int | None = None,
    state: Sequence[State] | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Chain:
    """Draw the noise scale α and the spectrum C_l from their posterior.

    Parameters
    ----------
    observation, cl, **options
        As for `Sampler`.
    draws
        The draws to keep from each chain, after burn-in. Each has a new sky.
    chains
        The number of independent chains, which run side by side.
    rng
        A generator or a seed.
    burn_in
        The draws to throw away first; see `Sampler.start`.
    state
        The `Chain.state` of an earlier run on the same inputs. The new draws are exactly those
        that a longer run would have made next, and `chains`, `rng` and `burn_in` play no part.
    executor, progress
        Where the chains run, and a callback that hears of the draws made.
    """
    sampler = Sampler(observation, cl, **options)
    if state is None:
        generators = np.random.default_rng(rng).spawn(max(chains, 0))
        state = [sampler.start(generator, burn_in=burn_in) for generator in generators]
    return sampler.run(state, draws, executor=executor, progress=progress)

"""Maps whose sky reaches beyond lmax: simulated ones, and the real seven-year ones at nside 32."""

from dataclasses import dataclass

import healpy as hp
import numpy as np

from skysift.arrays import Floats
from skysift.cmb import (
    Chain,
    Estimate,
    Observation,
    Sampler,
    UnresolvedNoiseError,
    gaussian_beam,
    harmonics,
    leakage,
    sample,
    survey,
)
from skysift.cmb.sky import SkyPosterior, whiten_all
from skysift.io.cmb_data import lcdm_spectrum, pixel_window, wmap7_coarse_map
from skysift.papers.groeneboom.skies import SkyKind, Truth
from skysift.papers.groeneboom.tables import describe
from skysift.papers.tables import Table

SMOOTHING_DEGREES, ADDED_NOISE, COARSE_LMAX, SINGLE_UP_TO = 7.0, 2.0, 80, 20
_COARSE_NSIDE = 32
_COARSE_NOISE = 5.0  # µK: about that of a seven-year band map, averaged to nside 32
_UNRESOLVED_SKY = 15.0  # µK: about what sky finer than the pixels adds to each


@dataclass(frozen=True)
class LeakTrial:
    """α with the guard off, the α that the leak predicts, and what the guard says when on."""

    name: str
    estimate: Estimate
    predicted: float
    refusal: str

    @classmethod
    def run(
        cls, name: str, observation: Observation, cl: Floats, draws: int, rng: np.random.Generator
    ) -> LeakTrial:
        """Analyse a map whose true α is 1."""
        estimate = sample(observation, cl, draws=draws, rng=rng, check_leak=False).estimate()
        leak = leakage.expected_leak(whiten_all(observation)[0], cl, observation.beam, alpha=1)
        return cls(name, estimate, 1 + leak.bias[observation.lmax], refusal(observation, cl))


def refusal(observation: Observation, cl: Floats) -> str:
    """Give the reason for which the sampler refuses a map, or "" if it accepts it."""
    try:
        Sampler(observation, cl)
    except UnresolvedNoiseError as error:
        return str(error)
    return ""


def leak_trials(kind: SkyKind, draws: int, rng: np.random.Generator) -> list[LeakTrial]:
    """Analyse one map as it is, with too low an lmax, and averaged down to coarser pixels."""
    truth = kind.simulate(rng)
    lmax = truth.observation.lmax
    observations = {
        f"nside {kind.nside}, lmax {end}": kind.observation_of(truth.observation.temperature, end)
        for end in (lmax, lmax // 2)
    }
    for nside in (kind.nside // 4, kind.nside // 8):
        observations[f"averaged to nside {nside}"] = _averaged_down(kind, truth, nside)
    return [LeakTrial.run(name, seen, truth.cl, draws, rng) for name, seen in observations.items()]


def leak_table(trials: list[LeakTrial]) -> Table:
    """Lay the trials out."""
    return Table(
        "A simulated W-band map whose true α is 1",
        ["Map", "α with the guard off", "Predicted", "By default"],
        [
            [
                t.name,
                describe(t.estimate),
                f"{t.predicted:.3f}",
                "refused" if t.refusal else "accepted",
            ]
            for t in trials
        ],
    )


def coarse_map_as_it_stands(band: str) -> Observation:
    """Give a real seven-year map at nside 32, whose only smoothing is by its pixels."""
    temperature, mask = wmap7_coarse_map(band)
    window = pixel_window(_COARSE_NSIDE)[: COARSE_LMAX + 1]
    return Observation(temperature, _COARSE_NOISE, window, mask=mask)


def sample_smoothed_map(band: str, draws: int, rng: np.random.Generator) -> Chain:
    """Smooth a real map, add `ADDED_NOISE` µK of white noise, and sample it as if 1 µK."""
    temperature, mask = wmap7_coarse_map(band)
    cl, window = lcdm_spectrum(), pixel_window(_COARSE_NSIDE)[: COARSE_LMAX + 1]

    # Fill the mask with likely sky first, or smoothing would spread the Galaxy out of it.
    maps = whiten_all(Observation(temperature, _UNRESOLVED_SKY, window, mask=mask))
    ones, alpha = np.ones(COARSE_LMAX + 1), np.ones(1)
    posterior = SkyPosterior(maps, cl[: COARSE_LMAX + 1], alpha, tolerance=0.1)
    filling = posterior.in_microkelvin(
        posterior.draw(posterior.mean(ones, alpha), ones, alpha, rng)
    )
    filled = (
        survey.observe(filling, window, _COARSE_NSIDE) + maps[0].residual(filling) * _UNRESOLVED_SKY
    )

    smoothing = gaussian_beam(SMOOTHING_DEGREES, COARSE_LMAX)
    smoothed = survey.observe(harmonics.analyse(filled, COARSE_LMAX), smoothing, _COARSE_NSIDE)
    noisy = smoothed + rng.normal(scale=ADDED_NOISE, size=smoothed.size)
    observation = Observation(noisy, 1.0, smoothing * window, mask=mask)
    bins = [*range(2, SINGLE_UP_TO + 1), SINGLE_UP_TO + 1, 31, 41]
    return sample(observation, cl, draws=draws, chains=2, rng=rng, bins=bins)


def _averaged_down(kind: SkyKind, truth: Truth, nside: int) -> Observation:
    seen, lmax = truth.observation, 5 * nside // 2
    variance = hp.ud_grade(kind.pixel_rms**2, nside) * (nside / kind.nside) ** 2
    beam = kind.beam[: lmax + 1] * pixel_window(nside)[: lmax + 1]
    mask = hp.ud_grade(seen.used.astype(float), nside) == 1
    return Observation(hp.ud_grade(seen.temperature, nside), np.sqrt(variance), beam, mask=mask)

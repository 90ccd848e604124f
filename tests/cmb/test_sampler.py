from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import healpy as hp
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp

from skysift.cmb import (
    BlackwellRao,
    Observation,
    Sampler,
    UnresolvedNoiseError,
    direct_estimate,
    sample,
    survey,
)
from skysift.cmb.chain import effective_size
from skysift.cmb.dense import DensePosterior
from skysift.cmb.direct import map_spectrum, white_noise_level
from skysift.cmb.noise_conditional import NoiseConditional
from skysift.cmb.sampler import STEPS
from skysift.cmb.steps import draw_noise_scale, draw_spectrum
from skysift.papers.groeneboom.beyond import one_sky_many_maps, textured_galaxy
from skysift.papers.groeneboom.skies import SkyKind, toy_sky

KIND = SkyKind.wmap("V", 16)


@pytest.fixture(scope="module")
def truth():
    return KIND.simulate(np.random.default_rng(0), alpha=1.2)


def test_the_conditional_of_alpha_is_inverse_gamma_under_a_flat_prior():
    ours, exact = NoiseConditional(130.0, 100), stats.invgamma(49, scale=65)
    alpha = np.linspace(0.8, 2.2, 9)
    np.testing.assert_allclose([ours.mean, ours.variance], exact.stats(), rtol=1e-8)
    np.testing.assert_allclose(ours.density(alpha), exact.pdf(alpha), rtol=1e-6)
    np.testing.assert_allclose(ours.quantile(exact.cdf(alpha)), alpha, rtol=1e-4)


@pytest.mark.parametrize("prior_sd", [0.01, 0.2])
def test_the_conditional_of_alpha_follows_equation_5(prior_sd):
    alpha = np.linspace(0.5, 3, 200_001)
    log_density = -(180 / alpha + (alpha - 1) ** 2 / prior_sd**2 + 100 * np.log(alpha)) / 2
    mean = np.average(alpha, weights=np.exp(log_density - log_density.max()))
    assert NoiseConditional(180.0, 100, prior_sd).mean == pytest.approx(mean, rel=1e-7)


def test_shapes_follow_arviz(truth):
    chain = sample(truth.observation, truth.cl, draws=9, chains=3, rng=0)
    assert chain.alpha.shape == (3, 9)
    assert chain.cl.shape == (3, 9, truth.observation.lmax + 1)
    assert not chain.cl[..., :2].any()
    assert len(np.unique(chain.misfits)) == 27  # each draw has a new sky


def test_a_resumed_run_is_the_longer_run(truth):
    whole = sample(truth.observation, truth.cl, draws=12, chains=2, rng=5)
    first = sample(truth.observation, truth.cl, draws=5, chains=2, rng=5)
    joined = first.followed_by(sample(truth.observation, truth.cl, draws=7, state=first.state))
    np.testing.assert_array_equal(joined.alpha, whole.alpha)
    np.testing.assert_array_equal(joined.cl, whole.cl)


def test_a_state_from_other_inputs_is_refused(truth):
    state = sample(truth.observation, truth.cl, draws=1, rng=0, bins=[2, 9]).state
    with pytest.raises(ValueError, match="from these inputs"):
        sample(truth.observation, truth.cl, draws=1, state=state)


def test_the_state_of_another_map_of_the_same_kind_is_refused(truth):
    options = {"draws": 2, "bins": [2, 10, 20]}
    state = sample(truth.observation, truth.cl, rng=0, **options).state
    other = KIND.simulate(np.random.default_rng(1), alpha=1.2).observation
    with pytest.raises(ValueError, match="another map"):
        sample(other, truth.cl, state=state, **options)


def test_a_fixed_alpha_holds_under_custom_steps_and_a_free_runs_state(truth):
    def draw_both_again(point, context):
        return draw_spectrum(draw_noise_scale(point, context), context)

    def run(**options):
        return sample(truth.observation, truth.cl, draws=3, rng=0, **options)

    assert np.all(run(fixed_alpha=1, steps=(*STEPS, draw_both_again)).alpha == 1)
    assert np.all(run(fixed_alpha=1, state=run().state).alpha == 1)
    with pytest.raises(ValueError, match="fixed_alpha"):
        run(fixed_alpha=1, steps=(*STEPS, lambda point, _: replace(point, alpha=2 * point.alpha)))


def test_the_number_of_workers_changes_nothing(truth):
    with ThreadPoolExecutor(1) as one:
        serial = sample(truth.observation, truth.cl, draws=5, chains=3, rng=1, executor=one)
    default = sample(truth.observation, truth.cl, draws=5, chains=3, rng=1)
    np.testing.assert_array_equal(serial.cl, default.cl)


def test_the_density_has_the_estimated_moments(truth):
    chain = sample(truth.observation, truth.cl, draws=40, rng=0)
    estimate, alpha = chain.estimate(), np.linspace(0.9, 1.6, 2001)
    density = chain.density(alpha)
    assert integrate.trapezoid(density, alpha) == pytest.approx(1, abs=1e-6)
    assert integrate.trapezoid(density * alpha, alpha) == pytest.approx(estimate.mean)
    assert np.sqrt(np.cov(alpha, aweights=density, ddof=0)) == pytest.approx(estimate.sd, rel=1e-4)


@pytest.mark.parametrize("rms_factor", [1e-3, 0.5, 2, 1e3])
@pytest.mark.parametrize("cl_factor", [1e-12, 1, 1e6])
def test_wrong_units_of_noise_or_spectrum_are_found(truth, rms_factor, cl_factor):
    seen = truth.observation
    wrong = Observation(seen.temperature, KIND.pixel_rms * rms_factor, seen.beam, mask=seen.used)
    mean, sd = sample(wrong, truth.cl * cl_factor, draws=15, rng=0).moments()
    right, right_sd = sample(seen, truth.cl, draws=15, rng=0).moments()
    assert mean * rms_factor**2 == pytest.approx(right, abs=0.1 * right_sd)
    assert sd * rms_factor**2 == pytest.approx(right_sd, rel=0.05)


def test_a_map_of_pure_noise_is_measured():
    noise = np.random.default_rng(3).normal(scale=KIND.pixel_rms)
    mean, sd = sample(KIND.observation_of(noise), KIND.cl, draws=60, rng=0).moments()
    assert abs(mean - 1) < 3 * sd


def test_each_of_several_maps_gets_its_own_alpha():
    kinds = [SkyKind.wmap("Q", 16), SkyKind.wmap("W", 16, masked=0.4)]
    truths = one_sky_many_maps(kinds, [0.7, 1.6], np.random.default_rng(0))
    chain = sample([t.observation for t in truths], truths[0].cl, draws=40, rng=0)
    assert chain.alpha.shape == (1, 40, 2)
    for index, made in enumerate(truths):
        mean, sd = chain.moments(index)
        assert abs(mean - made.alpha) < 3 * sd


def test_a_template_keeps_a_foreground_out_of_alpha():
    kind, rng = SkyKind.wmap("W", 16), np.random.default_rng(0)
    clean, galaxy = kind.simulate(rng).observation, textured_galaxy(kind, 3000, rng)
    mean, sd = sample(clean, kind.cl, draws=40, rng=0).moments()
    dirty = clean.temperature + galaxy
    modelled = sample(kind.observation_of(dirty, templates=galaxy), kind.cl, draws=40, rng=0)
    ignored = sample(kind.observation_of(dirty), kind.cl, draws=40, rng=0, check_leak=False)
    assert abs(modelled.moments()[0] - mean) < sd / 2 < ignored.moments()[0] - mean


def test_the_point_source_term_has_the_exact_posterior():
    rng, kind = np.random.default_rng(4), SkyKind(8, fwhm=0.3, rms=40.0)
    cl, level = kind.cl[:13], 150.0
    made = kind.simulate(rng, sky=survey.random_sky(cl + level, rng))
    seen = kind.observation_of(made.observation.temperature, 12)
    chain = sample(seen, cl, draws=1500, rng=0, bins=[2], point_sources=True, check_leak=False)

    dense, alpha = DensePosterior(seen), np.linspace(0.6, 1.5, 31)
    amplitudes, ratios = np.linspace(0.02, 4, 100), np.geomspace(0.3, 3e4, 60)
    table = np.array(
        [
            logsumexp(dense.log_likelihood(chain.fiducial + r, alpha[:, None], amplitudes), axis=0)
            for r in ratios
        ]
    )
    sources = np.outer(ratios, amplitudes)  # also the Jacobian of this grid
    masses = np.exp(table - table.max() + chain.bins.log_prior(amplitudes)) * sources
    for draws, values in [
        (chain.sources, sources),
        (chain.amplitudes[..., 0], amplitudes + 0 * sources),
    ]:
        mean = np.average(values, weights=masses)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=masses))
        assert abs(draws.mean() - mean) < 4 * sd / np.sqrt(effective_size(draws))
        assert draws.std() == pytest.approx(sd, rel=0.15)


def test_a_fixed_alpha_stays_and_biases_the_last_bin():
    made = SkyKind.wmap("W", 32).simulate(np.random.default_rng(0), alpha=1.2)
    fixed = sample(made.observation, made.cl, draws=40, rng=0, fixed_alpha=1)
    free = sample(made.observation, made.cl, draws=40, rng=0)
    last = fixed.bins.starts[-1]
    assert (fixed.alpha == 1).all()
    assert (
        np.quantile(fixed.cl[..., last], 0.025)
        > made.cl[last]
        > np.quantile(free.cl[..., last], 0.025)
    )


def test_blackwell_rao_gives_the_exact_likelihood_under_either_prior():
    toy = toy_sky(np.random.default_rng(1), alpha=1.0)
    values = toy.cl[2] * np.geomspace(0.1, 30, 8)
    for prior in ("jeffreys", "flat"):
        chain = sample(toy.observation, toy.cl, draws=600, rng=0, bins=[2, 3], cl_prior=prior)
        exact = DensePosterior(toy.observation).quadrupole_likelihood(
            chain.fiducial, chain.bins, values
        )
        ours = BlackwellRao(chain, [2])(values[:, None])
        np.testing.assert_allclose(
            np.exp(ours - ours.max()), np.exp(exact - exact.max()), atol=0.06
        )
    with pytest.raises(ValueError, match="l = 3 needs a bin of its own"):
        BlackwellRao(chain, [2, 3])


@pytest.mark.parametrize("multipoles", [None, 41])
def test_sky_beyond_lmax_is_refused_even_if_the_spectrum_hides_it(multipoles):
    kind = SkyKind(32, fwhm=0.05, rms=20.0)
    made = kind.simulate(np.random.default_rng(0))
    with pytest.raises(UnresolvedNoiseError, match="beyond l = "):
        Sampler(kind.observation_of(made.observation.temperature, 40), kind.cl[:multipoles])


def test_too_low_an_lmax_is_refused_with_one_that_works():
    kind = SkyKind.wmap("V", 32)
    temperature = kind.simulate(np.random.default_rng(0)).observation.temperature
    with pytest.raises(UnresolvedNoiseError, match="Raise lmax to") as refusal:
        Sampler(kind.observation_of(temperature, 20), kind.cl)
    mean, sd = sample(
        kind.observation_of(temperature, refusal.value.safe_lmax), kind.cl, draws=20, rng=0
    ).moments()
    assert abs(mean - 1) < 3 * sd


@pytest.mark.parametrize(
    ("temperature", "mask", "message"),
    [(np.zeros(3072), None, "constant"), (np.arange(3072.0), np.arange(3072) < 20, "too few")],
)
def test_maps_with_nothing_to_measure_are_refused(temperature, mask, message):
    with pytest.raises(UnresolvedNoiseError, match=message):
        Sampler(Observation(temperature, 1, KIND.beam[:41], mask=mask), KIND.cl)


@pytest.mark.parametrize(
    "options",
    [
        {"draws": 0},
        {"chains": 0},
        {"burn_in": -1},
        {"bins": [3, 9]},
        {"bins": [2, 99]},
        {"cl_prior": "log"},
        {"alpha_prior_sd": 0},
    ],
)
def test_bad_options_are_refused(truth, options):
    with pytest.raises(ValueError, match=r"at least one|burn_in|Bins must|prior"):
        sample(truth.observation, truth.cl, **options)


def test_the_direct_estimate_matches_simulated_noise():
    rng = np.random.default_rng(0)
    maps = rng.normal(scale=KIND.pixel_rms, size=(300, KIND.pixel_rms.size))
    estimates = [direct_estimate(KIND.observation_of(noise)) for noise in maps]
    pulls = np.array([(e.alpha - 1) / (e.sd / e.alpha) for e in estimates])
    assert abs(pulls.mean()) < 0.2
    assert 0.85 < pulls.std() < 1.15
    np.testing.assert_allclose(map_spectrum(maps[0]), hp.anafast(maps[0], iter=0), rtol=1e-8)
    level = np.mean([map_spectrum(noise)[10:] for noise in maps])
    assert level == pytest.approx(white_noise_level(KIND.pixel_rms**2), rel=0.01)

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from plain_global21 import plain_fit, plain_psi_squared, small_problem
from skysift.global21 import Component, Extractor, flattened_gaussian


@pytest.fixture
def rng():
    return np.random.default_rng(21)


def random_set(rng, columns, curves=40):
    """Curves whose modes fall by half each, about a mean that is not zero."""
    weights = (rng.standard_normal((curves, 8)) + 1) * 20 * 0.5 ** np.arange(8)
    return weights @ rng.standard_normal((8, columns)) / np.sqrt(columns)


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("priors", list(product([False, True], repeat=3)))
def test_three_components_match_a_plain_fit_of_every_cell(rng, priors, centre):
    noise, ends = rng.uniform(0.5, 2, 60), (4, 3, 5)
    expansions = [np.eye(60), np.tile(np.eye(20), (3, 1)), rng.standard_normal((60, 12))]
    sets = [random_set(rng, expansion.shape[1]) for expansion in expansions]
    components = {
        name: Component(curves, expansion, max_modes=end, prior=prior)
        for name, curves, expansion, end, prior in zip(
            "abc", sets, expansions, ends, priors, strict=True
        )
    }
    data = noise * rng.standard_normal(60) + sum(
        e @ s[0] for e, s in zip(expansions, sets, strict=True)
    )
    extractor = Extractor(components, noise, centre=centre)

    offsets = [curves.mean(axis=0) * centre for curves in sets]
    modes, weights = [], []
    for curves, offset, expansion in zip(sets, offsets, expansions, strict=True):
        u, s, vt = np.linalg.svd((curves - offset) @ expansion.T / noise, full_matrices=False)
        modes.append(np.linalg.pinv(expansion) @ (vt * noise).T)
        weights.append(u * s)
    whitened = (data - sum(e @ o for e, o in zip(expansions, offsets, strict=True))) / noise

    def plain(cell):
        designs = [
            e @ m[:, :n] / noise[:, None] for e, m, n in zip(expansions, modes, cell, strict=True)
        ]
        moments = [
            (w[:, :n].mean(axis=0), np.atleast_2d(np.cov(w[:, :n].T))) if prior else None
            for w, n, prior in zip(weights, cell, priors, strict=True)
        ]
        return plain_fit(designs, moments, whitened)

    scores = np.reshape([plain(np.add(cell, 1))[3] for cell in np.ndindex(ends)], ends)
    assert_allclose(extractor.criterion(data), scores, rtol=1e-9)

    fit, cell = extractor.fit(data), np.add(np.unravel_index(scores.argmin(), ends), 1)
    best, covariance, chi2, _ = plain(cell)
    assert list(fit.modes.values()) == list(cell)
    assert fit.chi2_red == pytest.approx(chi2 / (60 - cell.sum()))
    for k, own in enumerate(np.split(np.arange(cell.sum()), cell.cumsum()[:-1])):
        used = modes[k][:, : cell[k]]
        assert_allclose(fit.mean["abc"[k]], offsets[k] + used @ best[own], atol=1e-8)
        assert_allclose(fit.std["abc"[k]] ** 2, np.diag(used @ covariance[own][:, own] @ used.T))
    assert_allclose(fit.residuals, (data - fit.model) / noise, atol=1e-6)


def test_the_evidence_keeps_its_digits_where_the_priors_covariance_is_singular(rng):
    problem = small_problem()
    data, extractor = problem.observe(1, rng)[0][0], problem.extractor(max_modes=30, prior=True)
    bases = list(extractor.bases.values())
    assert np.linalg.cond(np.cov(bases[0].coefficients[:, :30].T)) > 1e16
    for cell in (8, 5), (14, 10), (30, 30):
        # The same integral over the centred curves' own QR factor, with nothing nested.
        residual, columns = data / problem.noise, []
        for basis, count in zip(bases, cell, strict=True):
            weights = basis.coefficients[:, :count]
            modes = basis.component.expand(basis.modes[:count]) / problem.noise
            residual -= weights.mean(axis=0) @ modes
            root = np.linalg.qr(weights - weights.mean(axis=0), mode="r") / np.sqrt(
                len(weights) - 1
            )
            columns.append(root @ modes)
        q, r = np.linalg.qr(np.vstack([np.vstack(columns).T, np.eye(sum(cell))]))
        target = np.pad(residual, (0, sum(cell)))
        expected = (
            np.sum((target - q @ (q.T @ target)) ** 2) + 2 * np.log(np.abs(r.diagonal())).sum()
        )
        assert extractor.criterion(data)[cell[0] - 1, cell[1] - 1] == pytest.approx(
            expected, abs=1e-3
        )


@pytest.mark.parametrize("prior", [False, True])
def test_a_fit_does_not_depend_on_its_batch(rng, prior):
    problem = small_problem()
    ripple = 0.05 * np.sin(problem.survey.frequencies / 1.3)
    data = np.vstack(
        [
            problem.observe(300, rng)[0],
            problem.observe(2, rng, shift=3)[0],
            problem.observe(2, rng, extra_signal=ripple)[0],
        ]
    )
    together = problem.extractor(prior=prior).fit(data)
    fresh = problem.extractor(prior=prior)
    for row in (303, 0, 301, 299):
        alone = fresh.fit(data[row])
        assert alone.modes == together[row].modes
        assert_allclose(alone.mean["signal"], together.mean["signal"][row], atol=1e-6)
        assert_allclose(alone.std["signal"], together.std["signal"][row], rtol=1e-6)
        assert alone.psi2_red == pytest.approx(together.psi2_red[row], rel=1e-5)


def test_one_vector_gives_plain_numbers(rng):
    fit = small_problem().extractor().fit(small_problem().observe(1, rng)[0][0])
    assert (type(fit.modes["signal"]), type(fit.chi2_red), type(fit.at_edge)) == (int, float, bool)
    assert fit.mean["signal"].shape == fit.std["signal"].shape == (41,)


def test_the_grid_grows_as_far_as_the_data_need(rng):
    modes = np.linalg.qr(rng.standard_normal((400, 100)))[0].T
    curves = rng.standard_normal((500, 100)) * 0.8 ** np.arange(100) @ modes
    free = Extractor({"only": Component(curves)}, np.ones(400))
    data = 30 * free.bases["only"].modes[:70].sum(axis=0) + rng.standard_normal(400)
    fit = free.fit(data)
    assert 70 <= fit.modes["only"] < 85
    assert not fit.at_edge
    assert Extractor({"only": Component(curves, max_modes=50)}, np.ones(400)).fit(data).at_edge


def test_the_grid_leaves_degrees_of_freedom_for_a_short_spectrum(rng):
    sets = {name: Component(rng.standard_normal((200, 30))) for name in "ab"}
    fit = Extractor(sets, np.ones(30)).fit(100 * rng.standard_normal(30))
    assert sum(fit.modes.values()) <= sum(fit.extractor.most_modes.values()) < 30
    assert fit.at_edge


@pytest.mark.parametrize("prior", [False, True])
def test_flagged_channels_are_left_out_whatever_they_hold(rng, prior):
    problem = small_problem()
    (data,), (signal,) = problem.observe(1, rng)
    kept = (rng.random(data.size) > 0.2) & (np.arange(data.size) % 41 != 17)
    flagged = problem.extractor(np.where(kept, problem.noise, np.inf), prior=prior)
    fit = flagged.fit(np.where(kept, data, np.nan))
    shortened = {
        "foreground": Component(problem.foregrounds[:, kept]),
        "signal": Component(problem.signals, problem.survey.expansion[kept]),
    }
    expected = Extractor(shortened, problem.noise[kept], prior=prior).fit(data[kept])
    assert fit.modes == expected.modes
    assert fit.chi2_red == pytest.approx(expected.chi2_red)
    assert_array_equal(np.isnan(fit.residuals), ~kept)
    assert fit.psi2_red == pytest.approx(plain_psi_squared(fit.residuals.astype(float)))
    assert abs(fit.mean["signal"][17] - signal[17]) < 0.01  # a frequency that was never seen
    assert fit.without_priors().modes == flagged.without_priors.fit(data).modes


def test_a_fixed_basis_is_used_whole_and_is_never_at_an_edge(rng):
    frequencies = np.linspace(50, 100, 120)
    polynomial = np.vander(np.log(frequencies / 75), 5).T * (frequencies / 75) ** -2.5
    trough = flattened_gaussian(frequencies, -0.5, 78, 20, 7)
    data = 1500 * polynomial[-1] + trough + 0.02 * rng.standard_normal(120)
    components = {"foreground": Component.fixed(polynomial), "signal": Component.fixed([trough])}
    fit = Extractor(components, np.full(120, 0.02), prior=True, centre=True).fit(data)
    weights = np.linalg.lstsq(np.vstack([polynomial, trough]).T, data)[0]
    assert fit.modes == {"foreground": 5, "signal": 1}
    assert not fit.at_edge
    assert_allclose(fit.mean["signal"], weights[-1] * trough, atol=1e-9)


def test_a_free_signal_has_the_minimum_assumption_covariance(rng):
    problem = small_problem()
    components = {
        "foreground": Component(problem.foregrounds),
        "signal": Component.fixed(np.eye(41), problem.survey.expansion),
    }
    extractor = Extractor(components, problem.noise)
    fit = extractor.fit(problem.observe(1, rng)[0][0])
    modes = extractor.bases["foreground"].modes[: fit.modes["foreground"]] / problem.noise
    signal = problem.survey.expansion.toarray() / problem.noise[:, None]
    projected = signal - modes.T @ np.linalg.lstsq(modes.T, signal)[0]
    assert_allclose(fit.std["signal"] ** 2, np.linalg.inv(projected.T @ projected).diagonal(), 1e-6)


def test_an_inferred_noise_scale_finds_the_truth_from_any_guess(rng):
    problem = small_problem()
    data = problem.observe(200, rng)[0]
    near, far = (
        problem.extractor(problem.noise / k, noise_scale="infer").fit(data) for k in (1, 1e3)
    )
    assert near.noise_scale.mean() == pytest.approx(1, abs=0.01)
    assert_allclose(far.noise_scale, 1e3 * near.noise_scale, rtol=1e-6)
    assert_array_equal(far.modes["signal"], near.modes["signal"])
    assert_allclose(far.std["signal"], near.std["signal"], rtol=1e-3)
    assert_allclose(far.psi2_red, near.psi2_red, rtol=1e-5)


def test_modes_that_another_component_already_has_are_never_chosen(rng):
    modes = np.linalg.qr(rng.standard_normal((50, 4)))[0].T
    first, second = (np.diag([100.0, 10]) @ modes[rows] for rows in ([0, 1], [2, 1]))
    extractor = Extractor({"a": Component(first), "b": Component(second)}, np.ones(50))
    fit = extractor.fit(100 * modes[:3].sum(axis=0) + rng.standard_normal(50))
    assert sum(fit.modes.values()) == 3
    assert fit.std["b"].max() < 1
    with pytest.raises(ValueError, match="degenerate"):
        Extractor({"a": Component(first), "b": Component(first)}, np.ones(50)).fit(modes[0])


def test_a_fit_survives_pickling_and_leaves_its_data_alone(rng):
    data = small_problem().observe(3, rng)[0]
    before = data.copy()
    fit = small_problem().extractor().fit(data)
    signal = fit.mean["signal"]
    assert_array_equal(data, before)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).mean["signal"], signal)


CURVES = np.random.default_rng(0).standard_normal((20, 10))


def build(curves=CURVES, noise=(1.0,) * 10, **settings):
    return Extractor({"sky": Component(curves)}, noise, **settings)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Component(CURVES[0]), "one curve a row"),
        (lambda: Component(np.where(np.eye(20, 10, -3), np.nan, CURVES)), "Curve 3"),
        (lambda: Component(CURVES, sparse.eye_array(30, 9)), r"\(channels, 10\), not \(30, 9\)"),
        (lambda: Component(CURVES, np.full((30, 10), np.inf)), "expansion holds"),
        (lambda: Component(CURVES, max_modes=0), "max_modes"),
        (lambda: Component(CURVES, max_modes=10**6), "max_modes"),
        (lambda: Component(CURVES, precision=-1), "precision"),
        (lambda: Extractor({}, np.ones(10)), "at least one"),
        (lambda: build(CURVES.T), r"'sky' has curves of shape \(10, 20\).*noise has 10"),
        (lambda: build(0 * CURVES), "all zero"),
        (lambda: build(np.ones((5, 10)), centre=True), "all the same"),
        (lambda: build(CURVES[:1], prior=True), "two curves"),
        (lambda: build(noise=[1, 1, 0] + [1] * 7), "channel 2"),
        (lambda: build(noise=[np.nan] * 10), "positive"),
        (lambda: build(noise=[np.inf] * 10), "Every channel"),
        (lambda: build(noise=[1, 1] + [np.inf] * 8), "too many for 2 unflagged"),
        (lambda: build(noise=1.0), "one value a channel"),
        (lambda: build(noise_scale="guess"), "'fixed' or 'infer'"),
        (lambda: build(noise_scale="infer", prior=True), "known noise level"),
        (lambda: build().fit(np.ones(9)), r"not \(9,\)"),
        (lambda: build().fit(np.ones((0, 10))), r"not \(0, 10\)"),
        (lambda: build().fit([np.nan] + [0] * 9), "NaN"),
        (lambda: build().fit([np.inf] + [0] * 9), "infinity"),
        (lambda: build().fit(np.ma.masked_less(CURVES, 0)), "masked in different channels"),
    ],
)
def test_bad_input_is_refused_with_its_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()

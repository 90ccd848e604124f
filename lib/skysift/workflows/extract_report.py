"""The report of ``skysift extract``: the verdict in words, and then the evidence."""

import numpy as np

from skysift.global21.nonlinear import Posterior
from skysift.global21.procedure import Stage
from skysift.papers.tables import Table
from skysift.plots import extraction as plots
from skysift.plots.corner import corner_figure
from skysift.workflows.extraction import LEVELS, Extraction, three_digits
from skysift.workflows.report import Picture, Report, Section

_REMEDY = "To mend the {} set, widen the ranges that its curves are drawn from."
_REMEDIES = {
    "foreground": "To mend the foreground set, widen the ranges of its beam and sky, or add what "
    "its simulation leaves out.",
    "signal": "To mend the signal set, give wider models by --signal. A fault of the receiver that "
    "is in every spectrum is blamed on it too: give that a set of its own by --component.",
}


def headline(extraction: Extraction) -> str:
    """Say in a sentence or two whether the training sets will do, and if not, which to mend."""
    analysis = extraction.analysis
    verdict = analysis.final.verdict
    chance = f"p = {verdict.p_value:.2g}"
    if verdict.doubts:
        return f"No verdict. {verdict.doubts[0]}"
    if verdict.accepted:
        return f"The training sets pass: nothing in these data speaks against them ({chance})."
    if analysis.with_priors:
        return (
            f"The training sets pass without priors, but fail with them ({chance}). Their shapes "
            "fit, but their ranges do not cover the data: widen them, or use no priors."
        )
    noisy = analysis.plain.fit.chi2_red > np.quantile(analysis.plain.reference.chi2_red, 0.999)
    first = "Check the noise level first, and then mend" if noisy else "Mend"
    if extraction.settings.polynomial:
        return (
            f"The model fails ({chance}). A polynomial has no mode count to test, so the fault may "
            "lie with it as well as with a training set."
        )
    sets = " and ".join(verdict.suspects) + " training set" + "s" * (len(verdict.suspects) > 1)
    return f"The training sets fail ({chance}). {first} the {sets}."


def report(extraction: Extraction) -> Report:
    """Lay out the report."""
    analysis, warnings = extraction.analysis, extraction.warnings
    verdict = analysis.final.verdict
    notes = [*(verdict.doubts[1:] if verdict.doubts else verdict.reasons), *warnings]
    if not (analysis.plain.verdict.accepted or verdict.doubts or extraction.settings.polynomial):
        suspects = analysis.plain.verdict.suspects
        notes += [_REMEDIES.get(name, _REMEDY).format(name) for name in suspects]
    if extraction.settings.prior and not analysis.with_priors:
        notes.append("Priors were not tried, since the fit without them was not accepted.")
    if extraction.is_simulated:
        notes.append("These data are simulated.")
    sections = [_signal(extraction), _fits(extraction), _separation(extraction)]
    if extraction.posterior:
        sections.append(_model(extraction, extraction.posterior))
    return Report(
        title=f"The global 21-cm signal in {extraction.spectra.path.name}",
        headline=headline(extraction),
        sound=extraction.accepted and not warnings,
        notes=notes,
        sections=[*sections, _inputs(extraction)],
        provenance=extraction.provenance,
    )


def signal_picture(extraction: Extraction, stage: Stage, caption: str = "") -> Picture:
    """Draw one stage's signal and its calibrated bands."""
    figure = plots.signal_figure(
        extraction.spectra.signal_frequencies,
        stage.fit.mean["signal"],
        {level: stage.band(level) for level in LEVELS},
        extraction.spectra.true_signal,
    )
    return Picture(figure, caption)


def fits_table(extraction: Extraction) -> Table:
    """List each fit that was made, with its verdict."""
    analysis = extraction.analysis
    stages = {
        "without priors": analysis.plain,
        "with priors": analysis.with_priors,
        "free signal": analysis.free_signal,
    }
    rows = [
        (
            label,
            *(str(stage.fit.modes.get(name, "–")) for name in analysis.plain.fit.modes),
            f"{stage.fit.chi2_red:.3f}",
            f"{stage.fit.psi2_red:.3f}",
            f"{stage.verdict.p_value:.2g}",
            "pass" if stage.verdict.accepted else "none" if stage.verdict.doubts else "fail",
        )
        for label, stage in stages.items()
        if isinstance(stage, Stage)
    ]
    names = [f"{name} modes" for name in analysis.plain.fit.modes]
    return Table("The fits", ("Fit", *names, "χ²", "ψ²", "p", "Verdict"), rows)


def posterior_table(posterior: Posterior) -> Table:
    """List each parameter's best value, median and 68% interval."""
    medians, (lows, highs) = np.median(posterior.samples, axis=0), posterior.interval()
    rows = []
    for name, *values in zip(posterior.names, posterior.best, medians, lows, highs, strict=True):
        decimals = int(np.clip(1 - np.floor(np.log10(values[3] - values[2] + 1e-12)), 0, 9))
        best, median, low, high = (f"{value:.{decimals}f}" for value in values)
        rows.append((name, best, median, f"{low} to {high}"))
    return Table("The parameters", ("Parameter", "Best fit", "Median", "68% interval"), rows)


def _signal(extraction: Extraction) -> Section:
    stage = extraction.signal_stage
    low, high = stage.band(0.95)
    width = 1e3 * float(np.sqrt(np.mean((high - low) ** 2))) / 2
    priors = "with" if stage is extraction.analysis.with_priors else "without"
    caption = (
        f"The signal {priors} priors. The 95% band's rms half-width is {three_digits(width)} mK."
    )
    meaning = (
        "The bands are calibrated on data simulated from the training sets. A band's level is the "
        "chance that the rms of error / half-width is below 1. signal.csv holds the curves."
    )
    if not stage.verdict.accepted:
        meaning = "Do not use this signal: its bands hold only for a model that passes."
    return Section("The signal", [meaning, signal_picture(extraction, stage, caption)])


def _fits(extraction: Extraction) -> Section:
    analysis, spectra, simulated = extraction.analysis, extraction.spectra, extraction.is_simulated
    plain, final = analysis.plain, analysis.final
    residuals = final.fit.residuals / final.fit.noise_scale
    parts: list[str | Picture | Table] = [
        Picture(
            plots.residuals_figure(spectra.frequency, residuals, simulated=simulated),
            "Data less model in every unflagged channel, and their histogram beside a Gaussian.",
        ),
        Picture(
            plots.mode_counts_figure(plain.reference, plain.fit, simulated=simulated),
            f"The modes that these data need without priors, and those of "
            f"{len(plain.reference.chi2_red):,} data sets simulated from the training sets. "
            "Needing more than they do marks a training set as inadequate.",
        ),
        fits_table(extraction),
        f"χ² and ψ² are reduced. A fit fails if p is {extraction.settings.significance:g} or less, "
        "which is also the chance that adequate training sets fail.",
    ]
    if plain.fit.extractor.search.infer_noise:
        typical = 1e3 * plain.fit.noise_scale * np.median(spectra.noise[spectra.used])
        stated = f", {plain.fit.noise_scale:.3g} times sigma" * (spectra.noise_source == "sigma")
        parts.append(
            f"The noise level is inferred: {three_digits(typical)} mK in the median channel"
            f"{stated}. So χ² is 1 by construction, and ψ² tests the residuals."
        )
    return Section("The fit", parts)


def _separation(extraction: Extraction) -> Section:
    overlap, free = extraction.analysis.overlap, extraction.analysis.free_signal
    parts: list[str | Picture] = [
        f"The overlap matrix has largest eigenvalue 1 − {overlap.separations[0]:.2g}, where 1 "
        f"means that another component can imitate a signal exactly. The NRMS is "
        f"{three_digits(overlap.nrms)}, or {three_digits(overlap.inflation)} times its value "
        "with no overlap."
    ]
    if isinstance(free, str):
        parts.append(f"The Minimum Assumption Analysis was not made. {free}")
    else:
        kept = [name for name in free.fit.modes if name != "signal"]
        merged = [name for name in extraction.analysis.plain.fit.modes if name not in kept]
        freed = " plus ".join(merged)
        alone = " The input is the signal alone." * (extraction.is_simulated and len(merged) > 1)
        outcome = (
            f"passes, so any fault lies with the {freed}"
            if free.verdict.accepted
            else "gives no verdict either way"
            if free.verdict.doubts
            else f"fails, so the {freed} cannot be the only fault"
        )
        parts += [
            f"The Minimum Assumption Analysis leaves the {freed} free at every frequency, and so "
            f"tests the {' and '.join(kept)} alone. That {outcome} "
            f"(p = {free.verdict.p_value:.2g}).",
            signal_picture(extraction, free, f"The {freed}, of any shape.{alone}"),
        ]
    return Section("Telling the signal from the rest", parts)


def _model(extraction: Extraction, posterior: Posterior) -> Section:
    text = (
        f"The {extraction.settings.signal_model} model takes the place of the signal's modes, and "
        "the other components' "
        f"modes are marginalised. The chain, in posterior.csv, is worth "
        f"{posterior.effective_size:,.0f} independent draws."
    )
    plain = extraction.analysis.plain.fit
    misfit = (
        f"The best fit's reduced χ² is {posterior.chi2_red / plain.noise_scale**2:.3f}, beside "
        f"{plain.chi2_red:.3f} for the signal's modes. The intervals assume that the model is true."
    )
    picture = Picture(
        corner_figure(posterior.names, posterior.samples, simulated=extraction.is_simulated),
        "The posterior of each parameter and each pair, with contours round 68 and 95%.",
    )
    return Section("The signal model", [text, misfit, posterior_table(posterior), picture])


def _inputs(extraction: Extraction) -> Section:
    spectra, frequencies = extraction.spectra, extraction.spectra.signal_frequencies
    files = {role: file["name"] for role, file in extraction.provenance.files.items()}
    rows = [("data", files["data"], f"{spectra.used.size:,} channels")]
    for name, part in extraction.analysis.plain.fit.extractor.components.items():
        built_in = "a polynomial" if part.is_fixed else "skysift's physical signals"
        size = f"{len(part.curves):,} {'terms' if part.is_fixed else 'curves'}"
        rows.append((name, files.get(name, built_in), size))
    count = spectra.series[-1] + 1
    text = (
        f"{count} spectr{'um' if count == 1 else 'a'} from {frequencies[0]:g} to "
        f"{frequencies[-1]:g} MHz. Flagged channels left out: {np.sum(~spectra.used):,}. "
        f"Seed: {extraction.settings.seed}."
    )
    sizes = Table("The data and the components", ("Role", "Source", "Size"), rows)
    return Section("Inputs", [text, sizes])

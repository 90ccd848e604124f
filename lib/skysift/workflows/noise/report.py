"""The report of a noise measurement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skysift.cmb import BlackwellRao, Chain
from skysift.cmb.chain import r_hat
from skysift.cmb.residuals import Split
from skysift.io.provenance import Provenance
from skysift.papers.tables import Table
from skysift.plots import cmb_posteriors, cmb_spectra
from skysift.plots.sky_maps import sky_maps
from skysift.workflows.noise.findings import MapFindings
from skysift.workflows.report import Picture, Report, Section

_SIGMAS = 3
_LIKELIHOODS_SHOWN = 4
_UNEVEN = {
    "multipole": "with multipole, as it does for correlated noise, foregrounds or a wrong beam",
    "depth": "with the quoted rms, so the noise does not follow the hit counts or the rms map",
}


def build_report(
    findings: Sequence[MapFindings], chain: Chain, converged: bool, provenance: Provenance
) -> Report:
    """Put the answer first, then what qualifies it, then the evidence."""
    several = len(findings) > 1
    simulated = all(found.loaded.file.simulated for found in findings)
    answers = [f"{f.name}: " * several + _answer(f) for f in findings]
    notes = answers[1:] + [note for found in findings for note in _corrections(found, several)]
    if not converged:
        notes.insert(
            0, "The chains have not converged. Run again with more --draws, which extends them."
        )
    notes.append(f"This is a test of the temperature only{', on simulated data' * simulated}.")
    sections = [
        s for index, found in enumerate(findings) for s in _map_sections(found, chain, index)
    ]
    return Report(
        f"Noise level of {', '.join(found.name for found in findings)}",
        answers[0],
        converged and not any(found.uneven_in for found in findings),
        notes,
        [
            *sections,
            _spectrum_section(chain, simulated),
            _chain_section(findings, chain, simulated),
        ],
        provenance,
    )


def with_error(value: float, error: float) -> str:
    """Write a value to two digits of its error."""
    digits = max(0, 1 - int(np.floor(np.log10(error))))
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def _answer(found: MapFindings) -> str:
    alpha = found.alpha
    measured = f"α = {with_error(alpha.mean, alpha.sd)}"
    if found.uneven_in:
        return f"One white level does not describe this noise. On average, {measured}."
    if abs(alpha.mean - 1) < _SIGMAS * alpha.sd:
        return f"The quoted noise level holds: {measured}."
    size = "higher" if alpha.mean > 1 else "lower"
    return f"The noise is {size} than quoted: its variance is {measured} times the quoted one."


def _corrections(found: MapFindings, named: bool) -> list[str]:
    factor, error = found.rms_factor
    lines = [f"The measured rms is {with_error(factor, error)} times the quoted one."]
    if sigma0 := found.loaded.source.sigma0_microkelvin:
        corrected = with_error(sigma0 * factor / 1e3, sigma0 * error / 1e3)
        lines = [f"The corrected σ₀ is {corrected} mK, against {sigma0 / 1e3:g} mK as quoted."]
    lines += [f"α changes {_UNEVEN[way]}." for way in found.uneven_in]
    return [f"{found.name}: " * named + line for line in lines]


def _map_sections(found: MapFindings, chain: Chain, index: int) -> list[Section]:
    simulated, direct, left_out = found.loaded.file.simulated, found.direct, found.loaded.left_out()
    suffix = f": {found.name}" * (len(chain.degrees_of_freedom) > 1)
    facts = [
        ["α, from the sampler", with_error(found.alpha.mean, found.alpha.sd)],
        [
            "α, directly from the power beyond lmax",
            with_error(direct.alpha, direct.sd) if direct else "no room",
        ],
        ["nside and lmax", f"{found.loaded.file.nside} and {found.lmax}"],
        ["Pixels used", f"{found.pixels_used:,}"],
        ["Pixels masked", f"{left_out['masked']:,}"],
        ["Pixels blank (NaN, infinite, UNSEEN or absent)", f"{left_out['blank']:,}"],
        ["Pixels with no hits or no positive rms", f"{left_out['without_noise']:,}"],
    ]
    posterior = cmb_posteriors.alpha_posterior(
        chain, _marks(found), observation=index, simulated=simulated
    )
    sky = sky_maps({"Wiener-filtered sky": found.sky}, "Temperature [µK]", simulated=simulated)
    residual = sky_maps({"Residual": found.residual}, "Residual / quoted rms", simulated=simulated)
    return [
        Section(
            f"The noise scale α{suffix}",
            [
                Picture(
                    posterior, "The posterior of α, the true noise variance over the quoted one."
                ),
                Table("The map and its noise", ["Quantity", "Value"], facts),
            ],
        ),
        Section(
            f"Is one level enough?{suffix}",
            [
                "The map less a sampled sky should be white noise with the same α everywhere. "
                "Where the sky is strong, it hides part of any difference.",
                _split_picture(found, found.by_multipole, "Multipoles", ".0f"),
                _split_picture(found, found.by_depth, "Quoted rms of the pixels [µK]", ".3g"),
                Picture(sky, "The most probable sky, with the beam, and no monopole or dipole."),
                Picture(
                    residual,
                    "The map less a sampled sky. It should show no structure. Grey is unused.",
                ),
            ],
        ),
    ]


def _marks(found: MapFindings) -> dict[str, float]:
    return {"As quoted": 1.0} if abs(found.alpha.mean - 1) < 30 * found.alpha.sd else {}


def _split_picture(found: MapFindings, split: Split, label: str, style: str) -> Picture:
    places = [
        f"{low:{style}}–{high:{style}}" for low, high in zip(split.lower, split.upper, strict=True)
    ]
    figure = cmb_posteriors.estimates(
        places,
        {"α": (split.alpha, split.sd)},
        (label, "α"),
        reference=found.alpha.mean,
        simulated=found.loaded.file.simulated,
    )
    return Picture(figure, f"α by {label.split(' [')[0].lower()}. The line is its overall value.")


def _spectrum_section(chain: Chain, simulated: bool) -> Section:
    thinned = chain.amplitudes.reshape(-1, len(chain.bins.starts))[
        :: 1 + chain.sources.size // 2000
    ]
    cl = chain.bins.per_degree(thinned, len(chain.fiducial) - 1) * chain.fiducial
    spectrum = cmb_spectra.sky_spectra(
        {"Posterior": cl},
        chain.bins.starts,
        chain.fiducial,
        "Fiducial, rescaled",
        simulated=simulated,
    )
    parts: list[Any] = [
        Picture(spectrum, "The median and 68% interval of the sky's power in each bin.")
    ]
    if degrees := chain.bins.single_degrees[:_LIKELIHOODS_SHOWN].tolist():
        ratio = np.geomspace(0.03, 30, 200)
        logs = {
            f"l = {d}": BlackwellRao(chain, [d])(chain.fiducial[d] * ratio[:, None])
            for d in degrees
        }
        curves = {name: np.exp(values - values.max()) for name, values in logs.items()}
        labels = "$C_\\ell$ over the fiducial", "Relative likelihood"
        figure = cmb_posteriors.curves(ratio, curves, labels, log_x=True, simulated=simulated)
        parts.append(Picture(figure, "Blackwell-Rao likelihoods of the lowest multipoles."))
    if chain.sources.any():
        level = with_error(float(chain.sources.mean()), float(chain.sources.std()))
        parts.append(f"Point sources add a flat C_l of {level} µK².")
    return Section("The spectrum", parts)


def _chain_section(findings: Sequence[MapFindings], chain: Chain, simulated: bool) -> Section:
    lines = [
        [
            f.name,
            f"{f.alpha.ess:.0f}",
            f"{f.alpha.monte_carlo_error / f.alpha.sd:.2f}",
            _r_hat_text(f.alpha.r_hat),
        ]
        for f in findings
    ]
    worst = float(r_hat(chain.amplitudes).max())
    lines.append(["Worst bin of the spectrum", "", "", _r_hat_text(worst)])
    panels = {
        f"α of map {i + 1}" if i or len(findings) > 1 else "α": chain.noise_scales[..., i]
        for i in range(len(findings))
    }
    panels["Amplitude of the last bin"] = chain.amplitudes[..., -1]
    title = f"{len(chain.state)} × {chain.draws} draws after burn-in"
    return Section(
        "Convergence",
        [
            Table(title, ["", "Effective draws", "Monte Carlo error / sd", "R-hat"], lines),
            Picture(
                cmb_posteriors.traces(panels, simulated=simulated),
                "Each chain's draws. They should overlap.",
            ),
        ],
    )


def _r_hat_text(value: float) -> str:
    return f"{value:.3f}" if np.isfinite(value) else "needs two chains"

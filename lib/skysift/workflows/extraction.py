"""The outcome of ``skysift extract``, as numbers."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skysift.global21.nonlinear import Posterior
from skysift.global21.procedure import Analysis, Stage
from skysift.io.provenance import Provenance
from skysift.io.spectra import Spectra
from skysift.workflows.extract_inputs import Settings

LEVELS = (0.68, 0.95)
SIGNAL_COLUMNS = (
    "frequency [MHz]",
    "signal [K]",
    *(f"{edge}_{100 * level:.0f} [K]" for level in LEVELS for edge in ("low", "high")),
)
FREE_COLUMNS = ("free_signal [K]", "free_low_95 [K]", "free_high_95 [K]")

_BLURRED = 100.0  # an error this many times that of no overlap leaves the suspects in doubt


@dataclass(frozen=True, eq=False)
class Extraction:
    """A user's spectra, and all that was found in them.

    Attributes
    ----------
    provenance
        Each file's name and hash, and the columns and units that were used.
    posterior
        Of the signal model's parameters, if one was asked for.
    """

    spectra: Spectra
    settings: Settings
    provenance: Provenance
    analysis: Analysis
    posterior: Posterior | None

    @property
    def accepted(self) -> bool:
        """Whether the training sets passed every step of the flow chart that was asked for."""
        return bool(self.analysis.final.verdict.accepted)

    @property
    def signal_stage(self) -> Stage:
        """The fit whose signal is reported: with priors only if that passed."""
        return self.analysis.final if self.accepted else self.analysis.plain

    @property
    def is_simulated(self) -> bool:
        """Whether the data are a mock observation."""
        return self.spectra.simulated_signal is not None

    @property
    def warnings(self) -> list[str]:
        """What qualifies the verdict, in sentences."""
        plain, free = self.analysis.plain, self.analysis.free_signal
        found = []
        if self.analysis.overlap.inflation > _BLURRED or self.spectra.series[-1] == 0:
            found.append(
                "Overlap with the other components makes the signal's error "
                f"{three_digits(self.analysis.overlap.inflation)} times larger. Their modes can "
                "then take up each other's faults: a wrong beam can pass the test and bias the "
                "signal, and a rejection can name the wrong training set. More spectra or "
                "polarisation help."
            )
        if len(plain.verdict.suspects) > 1 and plain.fit.at_edge and not plain.verdict.doubts:
            found.append(
                "A training set has run out of modes, so the others may be named only because they "
                "take up what it leaves. Mend that one first."
            )
        if (
            self.accepted
            and isinstance(free, Stage)
            and not (free.verdict.accepted or free.verdict.doubts)
        ):
            found.append(
                "With the signal left free, the other components fail their test "
                f"(p = {free.verdict.p_value:.2g}). That can be chance, but look at them again."
            )
        if self.posterior and not self.posterior.reaches_noise:
            found.append("The signal model leaves more than noise, so its intervals may mislead.")
        if self.posterior and not self.posterior.converged:
            found.append("The signal model's chain has not converged, so its intervals are rough.")
        return found

    def signal_table(self) -> dict[str, Any]:
        """Give the columns of ``signal.csv``."""
        stage, free = self.signal_stage, self.analysis.free_signal
        curves = [self.spectra.signal_frequencies, stage.fit.mean["signal"]]
        curves += [edge for level in LEVELS for edge in stage.band(level)]
        if isinstance(free, Stage):
            curves += [free.fit.mean["signal"], *free.band(0.95)]
        return dict(zip(SIGNAL_COLUMNS + FREE_COLUMNS, curves, strict=False))

    def summary(self) -> dict[str, Any]:
        """Give the content of ``summary.json``."""
        analysis, free, spectra = self.analysis, self.analysis.free_signal, self.spectra
        parameters: dict[str, Any] = asdict(self.settings) | {
            "noise_scale": "infer" if analysis.plain.fit.extractor.search.infer_noise else "fixed",
            "realisations": len(analysis.reference.chi2_red),
            "components": {name: Path(p).name for name, p in self.settings.components.items()},
        }
        for role in "foreground", "signal", "reference":
            parameters[role] = parameters[role] and Path(parameters[role]).name
        return {
            **_stage(analysis.final),
            "noise_scale": analysis.plain.fit.noise_scale,
            "warnings": self.warnings,
            "signal_has_priors": self.signal_stage is analysis.with_priors,
            "without_priors": _stage(analysis.plain),
            "with_priors": analysis.with_priors and _stage(analysis.with_priors),
            "minimum_assumption": _stage(free) if isinstance(free, Stage) else None,
            "overlap": {
                "eigenvalues": analysis.overlap.eigenvalues,
                "nrms": analysis.overlap.nrms,
                "inflation": analysis.overlap.inflation,
            },
            "signal_model": self.posterior and _posterior(self.posterior),
            "channels": spectra.used.size,
            "channels_used": spectra.used.sum(),
            "simulated": self.is_simulated,
            "seed": self.settings.seed,
            "parameters": parameters,
            "inputs": self.provenance.files,
            "columns": [asdict(use) for use in self.provenance.columns],
        }


def three_digits(value: float) -> str:
    """Round a number for a sentence, with no exponent."""
    return f"{float(f'{value:.3g}'):,.12g}"


def _stage(stage: Stage) -> dict[str, Any]:
    fit, verdict = stage.fit, stage.verdict
    return {
        "accepted": verdict.accepted,
        "p_value": verdict.p_value,
        "suspects": verdict.suspects,
        "reasons": verdict.reasons,
        "doubts": verdict.doubts,
        "modes": fit.modes,
        "chi2_red": fit.chi2_red,
        "psi2_red": fit.psi2_red,
        "at_edge": fit.at_edge,
        "p_values": verdict.p_values,
    }


def _posterior(posterior: Posterior) -> dict[str, Any]:
    medians, intervals = np.median(posterior.samples, axis=0), posterior.interval().T
    rows = zip(posterior.names, posterior.best, medians, intervals, strict=True)
    return {
        "parameters": {
            name: {"best": best, "median": median, "interval_68": interval}
            for name, best, median, interval in rows
        },
        "rms": posterior.rms,
        "ess": posterior.effective_size,
        "reaches_noise": posterior.reaches_noise,
        "converged": posterior.converged,
    }

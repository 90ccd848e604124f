"""The global 21-cm signal in a user's spectra, and the verdict on their training sets."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from skysift.global21.nonlinear import MOST_FREQUENCIES, SIGNAL_MODELS, sample_model
from skysift.global21.procedure import Bars, analyse, no_bars
from skysift.io.errors import InputError
from skysift.io.outputs import claim_folder
from skysift.io.provenance import recording
from skysift.io.saved_reference import reference_reader
from skysift.io.spectra import read_spectra
from skysift.workflows.extract_inputs import Settings, read_components
from skysift.workflows.extract_results import result_files, write_results
from skysift.workflows.extraction import Extraction


def extract(
    data: Path | str,
    out: Path | str | None = None,
    *,
    executor: Executor | None = None,
    bars: Bars = no_bars,
    **options: Any,
) -> Extraction:
    """Extract the signal and test the training sets: ``skysift extract`` as a function.

    Parameters
    ----------
    data
        A table, ``.npz`` or HDF5 file of spectra.
    out
        The folder for the report, summary, signal and reference. None writes nothing.
    executor
        Where the reference's fits run. The default is the local cores.
    bars
        Shows each step's progress, as `skysift.progress.progress_bar` does.
    **options
        The fields of `Settings`, such as ``foreground="foregrounds.npz", prior=True``.

    Raises
    ------
    ValueError
        If an option or a file cannot be used. Earlier results in `out` are then untouched.
    """
    settings = Settings(**options)
    if out is None:
        return _extraction(Path(data), settings, executor, bars)
    with claim_folder(Path(out), result_files(settings), [Path(data), *settings.files.values()]):
        extraction = _extraction(Path(data), settings, executor, bars)
        write_results(extraction, Path(out))
    return extraction


def _extraction(
    data: Path, settings: Settings, executor: Executor | None, bars: Bars
) -> Extraction:
    with recording(settings.files | {"data": data}) as provenance:
        spectra = read_spectra(
            data, columns=settings.columns, units=settings.units, band=settings.band
        )
        infer_noise = settings.infers_noise(spectra)
        if settings.signal_model and (count := spectra.signal_frequencies.size) > MOST_FREQUENCIES:
            raise InputError(
                data,
                f"it has {count:,} frequencies, and the limit for --signal-model is "
                f"{MOST_FREQUENCIES:,}. Average them into fewer, or give --band.",
            )
        components = read_components(spectra, settings)
        saved = reference_reader(Path(settings.reference)) if settings.reference else None

    analysis_rng, chain_rng = np.random.default_rng(settings.seed).spawn(2)
    try:
        analysis = analyse(
            spectra.temperature,
            spectra.noise,
            components,
            rng=analysis_rng,
            prior=settings.prior,
            infer_noise=infer_noise,
            realisations=settings.realisations,
            significance=settings.significance,
            saved=saved,
            executor=executor,
            bars=bars,
        )
    except InputError:
        raise
    except ValueError as error:  # name the file of the component that is at fault, if one is
        named = [path for name, path in settings.training_files.items() if repr(name) in str(error)]
        raise InputError(named[0] if named else data, str(error)) from None

    posterior = None
    if settings.signal_model:
        model = SIGNAL_MODELS[settings.signal_model](spectra.signal_frequencies)
        with bars("Signal model") as progress:
            posterior = sample_model(analysis.plain.fit, model, rng=chain_rng, progress=progress)
    return Extraction(spectra, settings, provenance, analysis, posterior)

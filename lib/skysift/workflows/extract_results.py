"""The files that ``skysift extract`` writes, and how it knows them from a user's own."""

from pathlib import Path

from skysift.io.outputs import Recogniser, refuse_to_replace, replacing_in
from skysift.io.provenance import file_digest
from skysift.io.radio_results import EXTRACT_SUMMARY, columns_of, read_summary, write_table
from skysift.io.saved_reference import REFERENCE, save_reference
from skysift.workflows.extract_inputs import Settings
from skysift.workflows.extract_report import report
from skysift.workflows.extraction import FREE_COLUMNS, SIGNAL_COLUMNS, Extraction
from skysift.workflows.report import is_report


def result_files(settings: Settings) -> dict[str, Recogniser]:
    """List the files that a run writes or removes."""
    files: dict[str, Recogniser] = {
        "summary.json": read_summary,
        "report.html": is_report,
        "signal.csv": _is_our_table,
        "posterior.csv": _is_our_table,
    }
    return files if settings.reference else files | {"reference.npz": REFERENCE.is_in_arrays}


def write_results(extraction: Extraction, out: Path) -> None:
    """Replace the earlier results, once all the new ones are written."""
    label = "From simulated data." if extraction.is_simulated else ""
    posterior = extraction.posterior
    with replacing_in(out) as scratch:
        write_table(scratch / "signal.csv", extraction.signal_table(), label)
        if posterior:
            draws = dict(zip(posterior.names, posterior.samples.T, strict=True))
            write_table(scratch / "posterior.csv", draws, label)
        if not extraction.settings.reference:
            save_reference(scratch / "reference.npz", extraction.analysis.reference)
        report(extraction).write(scratch / "report.html")
        tables = {path.name: file_digest(path) for path in sorted(scratch.glob("*.csv"))}
        EXTRACT_SUMMARY.write_json(
            scratch / "summary.json", extraction.summary() | {"tables": tables}
        )
        refuse_to_replace(out, result_files(extraction.settings))  # one may have come meanwhile
        if not posterior:  # an earlier run's would pass for this one's
            (out / "posterior.csv").unlink(missing_ok=True)


def _is_our_table(path: Path) -> bool:
    """Ask the summary beside a CSV file, which cannot itself say who wrote it."""
    summary = read_summary(path.with_name("summary.json"))
    if summary["format_version"] > 1:
        return summary["tables"].get(path.name) == file_digest(path)
    if path.name == "posterior.csv":
        return columns_of(path) == list(summary["signal_model"]["parameters"])
    return tuple(columns_of(path)) in (SIGNAL_COLUMNS, SIGNAL_COLUMNS + FREE_COLUMNS)

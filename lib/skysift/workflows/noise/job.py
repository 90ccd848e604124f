"""A noise measurement from start to end."""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from skysift.cmb import Chain
from skysift.io.chains import write_chain
from skysift.io.outputs import claim_folder, refuse_to_replace, replacing_in
from skysift.io.provenance import recording
from skysift.io.stored import plain
from skysift.parallel import Progress
from skysift.workflows.noise.findings import examine
from skysift.workflows.noise.inputs import NoiseJob, read_maps
from skysift.workflows.noise.report import build_report
from skysift.workflows.noise.run_folder import RESULTS, SUMMARY, RunFolder, has_converged
from skysift.workflows.noise.setup import prepare
from skysift.workflows.report import Report

FEWEST_DRAWS, MOST_DRAWS_ASKED = 8, 1_000_000


@dataclass(frozen=True)
class NoiseResult:
    """What `measure_noise` wrote: the contents of summary.json, report.html and chain.nc."""

    summary: dict[str, Any]
    report: Report
    chain: Chain


def measure_noise(
    job: NoiseJob,
    out: Path | str,
    *,
    draws: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> NoiseResult:
    """Measure the noise level of a job's maps, and write the results to the folder `out`.

    The run keeps a checkpoint there. The same call carries on after an interruption, and ends with
    exactly the result of an unbroken run. No draw is ever thrown away.

    Parameters
    ----------
    draws
        The draws to keep in each chain. By default the chains run until they have converged.
    executor, progress
        Where the chains run, and a callback that hears of the draws made.

    Raises
    ------
    ValueError
        If an input cannot be used, or `out` belongs to another run.
    """
    if draws is not None and not FEWEST_DRAWS <= draws <= MOST_DRAWS_ASKED:
        raise ValueError(
            f"--draws must be from {FEWEST_DRAWS} to {MOST_DRAWS_ASKED:,}, not {draws}."
        )
    files, parameters = job.describe()
    with claim_folder(Path(out), RESULTS, files.values()):
        with recording(files) as provenance:
            maps, spectrum = read_maps(job), job.spectrum()
        run = {"inputs": provenance.files, "parameters": parameters | {"draws": draws}}
        folder = RunFolder(Path(out), run)
        earlier = folder.earlier_draws()
        observations, sampler = prepare(job, maps, spectrum)
        chain = folder.sample(sampler, earlier, draws, executor, progress)
        findings = examine(maps, observations, sampler, chain, job.seed)
        converged = has_converged(chain)
        report = build_report(findings, chain, converged, provenance)
        each_map = [found.summary() for found in findings]
        summary = {
            **SUMMARY.stamp(),
            **each_map[0],
            "other_maps": each_map[1:],
            "point_sources_uK2": {"mean": chain.sources.mean(), "sd": chain.sources.std()}
            if job.point_sources
            else None,
            "converged": converged,
            "chains": len(chain.state),
            "draws": chain.draws,
            "seed": job.seed,
            **run,
            "columns": [asdict(use) for use in provenance.columns],
        }
        with replacing_in(folder.path) as scratch:
            write_chain(scratch / "chain.nc", chain)
            report.write(scratch / "report.html")
            SUMMARY.write_json(scratch / "summary.json", summary)
            refuse_to_replace(folder.path, RESULTS)  # a user's file may have come meanwhile
    return NoiseResult(plain(summary), report, chain)

"""What `kinact reproduce` does: the runs that a table still lacks, and then its text and plots."""

from collections.abc import Iterator
from concurrent.futures import as_completed
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from kinact_core.files import write_whole
from kinact_core.parallel import ProcessPool, usable_cores
from kinact_core.progress import ShowProgress, no_progress
from kinact_core.protocol.errors import BadRequest
from kinact_training.fit.trainer import prepare_thread
from kinact_training.papers.runs import Run
from kinact_training.papers.table import Table, load_table, table_names

_MAX_JOBS = 4  # each holds its own copy of a data set


class Reproduced(NamedTuple):
    markdown: str
    absent_sets: list[str]  # the folders that the table needs and the data lacks
    plots: list[Path]


def tables_to_reproduce(name_or_file: str | None, data: Path, quick: bool) -> list[Table]:
    """That table, or for None all shipped ones. What would fail later is refused here."""
    names = [name_or_file] if name_or_file else table_names()
    tables = [load_table(name, quick) for name in names]
    if not data.is_dir():
        raise BadRequest(f"data: {data} is not a folder")
    if not (find_spec("matplotlib") and find_spec("cv2")):
        raise BadRequest('this command needs matplotlib and OpenCV: run `pip install ".[papers]"`')
    return tables


def reproduce_table(
    table: Table,
    data: Path,
    out: Path,
    *,
    jobs: int | None = None,
    device: str = "cpu",
    progress: ShowProgress = no_progress,
) -> Reproduced:
    """Everything goes into the folder `out`. `jobs` runs go at once; by default, one a core."""
    from kinact_training.papers.figures import draw  # it needs matplotlib, which may be absent

    out.mkdir(parents=True, exist_ok=True)
    runs = missing_runs(table, data, out)
    work = _perform_all(runs, data, out, jobs or min(usable_cores(), _MAX_JOBS), device)
    for _ in progress(work, f"{table.name}, {len(runs)} runs", len(runs)):
        pass
    markdown = table.markdown(out)
    write_whole(out / f"{table.name}.md", markdown.encode())
    absent = {folder for run in table.all_runs() for folder in run.lacking(data)}
    return Reproduced(markdown, sorted(absent), plots=list(draw(table, out)))


def missing_runs(table: Table, data: Path, out: Path) -> list[Run]:
    """Those whose data is at hand. Equal runs share one result, also between tables."""
    by_file = {run.file(out): run for run in table.all_runs() if not run.lacking(data)}
    return [run for run in by_file.values() if not run.is_done(data, out)]


def _perform_all(runs: list[Run], data: Path, out: Path, jobs: int, device: str) -> Iterator[None]:
    """Yields as each run ends."""
    if jobs == 1 or len(runs) < 2:
        for run in runs:
            _perform(run, data, out, device)
            yield
        return
    with ProcessPool(jobs) as pool:
        for done in as_completed(pool.submit(_perform, run, data, out, device) for run in runs):
            yield done.result()


def _perform(run: Run, data: Path, out: Path, device: str) -> None:
    prepare_thread()
    run.perform(data, out, device)

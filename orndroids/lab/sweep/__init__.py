"""Many runs of one scene, over some keys and several seeds."""

import logging
from collections.abc import Sequence
from pathlib import Path

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.core.files import real_path
from orndroids.core.outputs import check_output, growing
from orndroids.lab.plots import check_plot, is_our_plot
from orndroids.lab.sweep.plots import plot_sweep
from orndroids.lab.sweep.results import Results
from orndroids.lab.sweep.spec import SweepSpec
from orndroids.lab.sweep.workers import Workers

log = logging.getLogger("orndroids")


def sweep(
    spec: SweepSpec,
    workers: Workers,
    output: Path,
    plot: Path | None,
    plotted: Sequence[str],
    *,
    overwrite: bool,
) -> None:
    """Simulate the runs that `output` lacks, and plot it. Failures raise once all are saved."""
    source = str(spec.source)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: a sweep's table is CSV. End the name in .csv.")
    check_output(output)
    runs = spec.runs()
    inputs = [Path(source), *dict.fromkeys(path for run in runs for path in run.inputs)]
    check_output(output, *inputs)
    if plot:
        check_plot(plot, output, *inputs)
    else:
        plot = _default_plot(output, inputs)
    parents = [path.parent for path in inputs]
    folders = [*parents, *map(real_path, parents), Path.cwd(), Path.home()]

    with growing(output, extend=not overwrite) as table:
        results = Results(table, runs, folders)
        pending = results.pending()
        if len(pending) < len(runs):
            log.info("Resuming: %d of %d runs are done.", len(runs) - len(pending), len(runs))
        try:
            for run, outcome in workers.outcomes(pending):
                results.add(run, outcome)
        except KeyboardInterrupt:
            how = f"With -o {table} and no --force, it" if overwrite else "The same command"
            log.warning("%d runs are in %s. %s resumes.", len(results.rows()), table, how)
            raise
        results.rewrite()

    rows, keys = results.rows(), [axis.key for axis in spec.axes]
    if plot:
        title = Path(source).stem
        if len(spec.seeds) > 1:
            title += f": mean of {len(spec.seeds)} seeds" + " ± standard deviation" * (
                len(keys) < 2
            )
        plot_sweep(plot, title, keys, plotted, rows)
    print(f"{len(rows)} runs are in {output}" + (f", and plotted in {plot}." if plot else "."))
    if failed := [row for row in rows if row["error"]]:
        lines = [
            f"  {' '.join(f'{key}={row[key]}' for key in (*keys, 'seed'))}: {row['error']}"
            for row in failed[:10]
        ]
        heading = f"{len(failed)} of {len(rows)} runs failed. The table's error column says why."
        raise OrndroidsError("\n".join([heading, *lines]))


def _default_plot(table: Path, inputs: list[Path]) -> Path | None:
    """A PNG beside the table. None, with a warning, if it cannot be made or the name is taken."""
    plot = table.with_suffix(".png")
    try:
        if plot.exists() and not is_our_plot(plot):
            raise InputError(f"{plot} is some other picture. Name the plot with --plot.")
        check_plot(plot, *inputs)
    except OrndroidsError as error:
        log.warning("There will be no plot. %s", error)
        return None
    return plot

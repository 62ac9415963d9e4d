"""Output for a terminal or a notebook: progress on standard error, and tables of numbers."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from orndroids.base.measures import USUAL
from orndroids.base.text import printable
from orndroids.lab.measures import Values

_HEADINGS = {
    "polarization": "polar.",
    "nearest_neighbour_distance": "nearest",
    "correlation_length": "corr.",
}


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. It shows in a terminal or a notebook."""
    console = Console(stderr=True)
    if console.is_jupyter:
        with _progress_in_a_cell(label, total) as advance:
            yield advance
        return
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)


@contextmanager
def slow_progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """`progress` in single steps. Where no bar can show, it prints a line every 15 seconds."""
    console = Console(stderr=True)
    done, due = 0, 0.0
    logged = not (console.is_terminal or console.is_jupyter)

    def advance() -> None:
        nonlocal done, due
        if logged and monotonic() >= due:
            print(f"{label}: {min(done / max(total, 1), 0.99):.0%}", file=sys.stderr)
            due = monotonic() + 15
        done += 1
        draw(1)

    with progress(label, total) as draw:
        yield advance


@contextmanager
def _progress_in_a_cell(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A line that appears after two seconds. Rich would leave a widget behind for every bar."""
    from IPython.display import DisplayHandle

    line = DisplayHandle()
    done, shown = 0, False
    due = monotonic() + 2

    def advance(count: int) -> None:
        nonlocal done, shown, due
        done += count
        if monotonic() >= due:
            show = line.update if shown else line.display
            show({"text/plain": f"{label}: {done:,} of {total:,}"}, raw=True)
            shown, due = True, monotonic() + 0.5

    try:
        yield advance
    finally:
        if shown:
            line.update({"text/plain": ""}, raw=True)


def print_measures(title: str, summary: dict[str, Any]) -> None:
    """A row for the whole flock, and one for each tribe if there are several; then the rest."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    table.add_column("", overflow="ellipsis", no_wrap=True, max_width=16)
    for name in USUAL:
        table.add_column(_HEADINGS.get(name, name), justify="right", min_width=6)
    table.add_row("all", *(number_text(summary[name]) for name in USUAL))
    if summary.get("frames", 0) > 1 and "uncertainty" in summary:
        for end, words in {"low": "95% from", "high": "to"}.items():
            table.add_row(words, *(number_text(summary["uncertainty"][n][end]) for n in USUAL))
    tribes = summary["tribes"] if len(summary["tribes"]) > 1 else []
    for tribe in tribes:
        label = Text(printable(tribe["name"]))
        table.add_row(label, *(number_text(tribe[name]) for name in USUAL))
    print(f"{title}\n{_rendered(table)}", end="")
    if len(summary.get("states", ())) > 1:
        print(f"States: {_listed(summary['states'])}")
        for tribe in tribes:
            occupied = {name: count for name, count in tribe["states"].items() if count}
            print(f"  {printable(tribe['name'])}: {_listed(occupied) or 'none'}")
    if summary.get("globals"):
        print(f"Globals: {_listed(summary['globals'])}")
    if summary.get("measures"):
        print(f"Measures: {_listed(summary['measures'])}")


def table_text(headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """Words and rounded numbers in columns, as wide as they need to be."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if at else "left")
    for row in rows:
        cells = (printable(str(v)) if isinstance(v, str | int) else number_text(v) for v in row)
        table.add_row(*map(Text, cells))
    return _rendered(table, width=1000, color_system=None)


def _rendered(table: Table, **options: Any) -> str:
    console = Console(force_jupyter=False, **options)
    with console.capture() as drawn:  # Rich would answer a closed pipe by exiting itself.
        console.print(table)
    return drawn.get()


def _listed(numbers: Values) -> str:
    return ", ".join(f"{printable(name)} {number_text(each, 7)}" for name, each in numbers.items())


def number_text(value: float | None, digits: int = 3) -> str:
    """A number as text, to so many significant figures, or a dash for no value."""
    if value is None:
        return "-"
    if value == 0:
        return "0"
    if abs(value) >= 10**digits:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"

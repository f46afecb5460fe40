"""What people see: tables on stdout and progress on stderr. Users' text always stays text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from urnstream.stream.logs import escape

__all__ = ["escape", "print_table", "progress"]


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """`align` has a `<` or `>` for each column. Nothing is cut or wrapped, so pipes get it all."""
    from rich.cells import cell_len

    lines = [[escape(cell) for cell in row] for row in (headers, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, cells in enumerate(lines):
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        line = "  ".join(
            cell + gap if side == "<" else gap + cell
            for cell, gap, side in zip(cells, gaps, align, strict=True)
        ).rstrip()
        is_header = bool(headers) and number == 0
        print(f"\x1b[1m{line}\x1b[0m" if is_header and sys.stdout.isatty() else line)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int, str], None]]:
    """Yields `update(done, note)`. The bar shows only on a terminal, and goes when done."""
    if not sys.stderr.isatty():
        yield lambda done, note: None
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as display:
        task = display.add_task(escape(label), total=total, note="")
        yield lambda done, note: display.update(task, completed=done, note=escape(note))

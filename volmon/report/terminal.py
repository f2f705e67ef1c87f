"""Tables of ready words, for a terminal. Showing them needs none of the heavy imports."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from rich.console import Group, RenderableType
from rich.table import Table

from volmon import text

RISE_MARK = " ↑"


class Cells(TypedDict):
    subjects: list[dict[str, str]]
    limits: list[list[str]]
    ahead: list[str]


def plain_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: slice = slice(0)
) -> Table:
    """The columns of `numbers` are aligned to the right."""
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for column in table.columns[numbers]:
        column.justify = "right"
    for row in rows:
        table.add_row(*row)
    return table


def overview(rows: Sequence[dict[str, str]]) -> Group:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = ([row.get(heading, text.NO_VALUE) for heading in headings] for row in rows)
    key = "Volatility is annualized; VaR is the next day's loss; ! marks a shock."
    if any(cell.endswith(RISE_MARK) for row in rows for cell in row.values()):
        key += f"{RISE_MARK} marks a loss from a rise."
    return Group(plain_table(headings, cells), key)


def monitor_overview(cells: Cells) -> Group:
    headings = "For", "Measure", "Now", "Limit", "Use", "State"
    limits = plain_table(headings, cells["limits"], slice(2, 5))
    uses: list[RenderableType] = ["", limits] if cells["limits"] else []
    ahead = ["", "What is ahead", *cells["ahead"]] if cells["ahead"] else []
    return Group(overview(cells["subjects"]), *uses, *ahead)

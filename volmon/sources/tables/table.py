"""Finding the table in a grid of cells: where its rows start, under any titles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from volmon.errors import InputError
from volmon.sources.options import option
from volmon.sources.tables.cells import Cells, is_null, shown, text_of
from volmon.sources.tables.date_spellings import is_month
from volmon.sources.tables.dates import could_be_date, is_written_date
from volmon.sources.tables.headings import PRICE_FIELDS, Field, field_of
from volmon.sources.tables.limits import check_shape
from volmon.sources.tables.numbers import is_number

Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells

HEAD_ROWS = 300  # the table must start within this many rows that are not blank
_HEADER_ROWS = 8
_EDGE_COLUMNS = 30  # at each side of a wide table, in which the dates are sought
_RUN = 3  # dated rows in a row, which a title block does not have
_BLOCK_CELLS = 100_000

NO_PRICES = "there are dates but no prices; export it again, with a column of closes"


@dataclass(frozen=True, eq=False)
class Table:
    header: Sequence[Sequence[str]]  # the rows just above the data, the nearest last
    columns: Sequence[Cells]
    row_numbers: NDArray[np.int64]
    row_word: str = "row"
    # Only text has the rest.
    separator: str | None = None
    widths: NDArray[np.int64] | None = None  # cells in each row, before short ones were padded
    ends_abruptly: bool = False  # no line end follows the last row

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.row_numbers[row]}"


def build_table(rows: Iterator[Row], dtype: DTypeLike) -> Table:
    """The table among rows that are not blank. Raises InputError if there is none."""
    head = list(islice(rows, HEAD_ROWS))
    texts = [[text_of(cell) for cell in cells] for _, cells in head]
    start = _first_data_row(texts)
    header = texts[max(0, start - _HEADER_ROWS) : start]
    numbers: list[int] = []
    widths: list[int] = []
    blocks = []
    pending: list[Any] = []
    width = len(header[-1]) if header else 0
    for number, cells in chain(head[start:], rows):
        numbers.append(number)
        widths.append(len(cells))
        pending += cells
        if len(cells) > width:
            width = len(cells)
        if len(pending) > _BLOCK_CELLS:  # an array of text is a quarter the size of a list
            check_shape(rows=len(numbers), columns=width)
            blocks.append(np.array(pending, dtype=dtype))
            pending = []
    check_shape(rows=len(numbers), columns=width)
    blocks.append(np.array(pending, dtype=dtype))
    lengths = np.array(widths)
    grid = _padded(np.concatenate(blocks) if len(blocks) > 1 else blocks[0], lengths, width)
    return Table(header, list(grid.T), np.array(numbers), widths=lengths)


def is_data_row(texts: Sequence[str]) -> bool:
    """Whether a row holds a date and, in another cell, a number."""
    edges = [texts[column] for column in edge_columns(len(texts))]
    dated = next((column for column, text in enumerate(edges) if could_be_date(text)), None)
    return dated is not None and any(map(is_number, edges[:dated] + edges[dated + 1 :]))


def is_header_row(texts: Sequence[str]) -> bool:
    """Whether a row names a date or price column, unlike a title such as "Date, 2008-09-15"."""
    edges = [texts[column] for column in edge_columns(len(texts))]
    named = {field_of(text) for text in edges}.intersection((Field.DATE, *PRICE_FIELDS))
    return bool(named) and sum(map(bool, edges)) > 1 and not any(map(is_written_date, edges))


def _padded(cells: NDArray[Any], widths: NDArray[np.int64], width: int) -> NDArray[Any]:
    """Rows that lie end to end, as a grid with empty cells after the short ones."""
    if len(cells) == len(widths) * width:
        return cells.reshape(-1, width)
    grid = np.full((len(widths), width), "", dtype=cells.dtype)
    grid[np.arange(width) < widths[:, np.newaxis]] = cells
    return grid


def edge_columns(width: int) -> list[int]:
    left = min(width, _EDGE_COLUMNS)
    return [*range(left), *range(max(left, width - _EDGE_COLUMNS), width)]


def _first_data_row(rows: Sequence[Sequence[str]]) -> int:
    dates = _date_cells(rows)
    dated = {row for row, text in enumerate(dates) if could_be_date(text)}
    headers = [row for row, texts in enumerate(rows) if row not in dated and is_header_row(texts)]

    def has_price(row: int) -> bool:
        return any(is_number(text) for text in rows[row] if text and text != dates[row])

    # A row that is surely in the table: a title can be dated too, but not several with numbers.
    runs = (row for row in sorted(dated) if dated.issuperset(range(row, row + _RUN)))
    under_header = [row for row in dated if row > min(headers, default=-1) and len(rows[row]) > 1]
    within = next(filter(has_price, runs), max(under_header, default=None))
    if within is None:
        raise InputError(_why_no_table(rows, headers))
    top = max((row + 1 for row in headers if row < within), default=0)
    for row in range(top, within):
        # Whatever looks like a bar counts as one, so that a mistyped date is not lost.
        is_bar = any(letter.isdigit() for letter in dates[row]) and has_price(row)
        is_placeholder = row in dated and (top or row + 1 in dated)
        if is_bar or is_placeholder:
            return row
    return within


def _date_cells(rows: Sequence[Sequence[str]]) -> list[str]:
    """Each row's cell in the column most like dates. A volume can pass for a Unix time."""
    # Titles come first and notes last, but few of either hold a number in a cell of its own.
    figures = [
        row for row in rows if len(row) > 1 and any(map(is_number, filter(None, row[::-1])))
    ] or rows
    probes = figures[:: -1 - len(figures) // 15]
    candidates = []
    for column in edge_columns(max(map(len, probes), default=0)):
        values = [text for text in _column(probes, column) if not is_null(text)]
        if dates := [text for text in values if could_be_date(text)]:
            texts = _column(rows, column)
            is_named = any(field_of(text) is Field.DATE for text in texts if not text[:1].isdigit())
            is_most = 2 * len(dates) >= len(values)
            written = sum(map(is_written_date, dates))
            candidates.append(((is_named and is_most, written, is_most, -column), texts))
    return max(candidates)[1] if candidates else [""] * len(rows)


def _column(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [row[column] if column < len(row) else "" for row in rows]


def _why_no_table(rows: Sequence[Sequence[str]], headers: Sequence[int]) -> str:
    if not rows:
        return "it is empty; export the prices again"
    below = rows[headers[0] + 1 :] if headers else rows
    numeric = [texts for texts in below if len(texts) > 1 and any(map(is_number, texts))]
    if numeric:
        return no_dates(numeric[len(numeric) // 2])
    if sum(is_written_date(texts[0]) for texts in below if texts) > 1:
        return NO_PRICES
    if headers:
        return "it has a header but no data rows; export it again, with a range of dates"
    if len(rows[-1]) == 1 and is_data_row(re.split(r'"?[,;\t]"?', rows[-1][0][:200].strip('"'))):
        return "each row is all in one cell; use the original file, or Excel's Text to Columns"
    opening = " ".join(" ".join(texts) for texts in rows[:3])
    if len(rows) <= _RUN:
        return f"it holds a message, {shown(opening, 160)}, not price data; export the prices again"
    return f"it is not price data: no row has a date and a price; it starts {shown(opening)}"


def no_dates(row: Sequence[str]) -> str:
    """Why no column holds dates, judging by a typical row."""
    if month := next(filter(is_month, row[:2]), None):
        return f"the rows are monthly, such as {shown(month)}, not daily; export daily prices"
    return (
        f"no column holds dates in a known spelling, in rows such as {shown(', '.join(row))}; "
        f"write them like 2008-09-15, or give their codes with {option('date_format', '%y%m%d')}"
    )

"""Dates in the user's own `date_format`, rewritten so that the rest of the reader knows them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import chain, islice

from volmon.errors import InputError
from volmon.sources.options import ReadOptions, option
from volmon.sources.tables.cells import shown, text_of
from volmon.sources.tables.headings import Field, field_of, name_key
from volmon.sources.tables.table import HEAD_ROWS, Row, edge_columns


def with_standard_dates(rows: Iterator[Row], options: ReadOptions) -> Iterator[Row]:
    """The rows, with each date that fits the format as 2008-09-15T00:00:00."""
    if not (date_format := options.date_format):
        yield from rows
        return
    head = list(islice(rows, HEAD_ROWS))
    at = _date_position([cells for _, cells in head], date_format, options.date_column)
    for number, cells in chain(head, rows):
        when = parse_date(cells[at], date_format) if at < len(cells) else None
        yield number, [*cells[:at], when.isoformat(), *cells[at + 1 :]] if when else cells


def parse_date(cell: object, date_format: str) -> datetime | None:
    """None if the cell does not fit. A workbook's date cell needs no format.

    >>> parse_date(80915, "%y%m%d").isoformat(), parse_date("500103", "%y%m%d").year
    ('2008-09-15T00:00:00', 1950)
    """
    if isinstance(cell, date):
        return datetime.fromisoformat(text_of(cell)) if text_of(cell) else None
    text, now = text_of(cell), datetime.now(UTC)
    if text.isdecimal():  # a spreadsheet drops leading zeros
        text = text.zfill(len(now.strftime(date_format)))
    try:
        when = datetime.strptime(text, date_format)  # noqa: DTZ007  (the exchange's own clock)
    except ValueError:
        return None
    is_future = "%y" in date_format and when.year > now.year + 1
    return when.replace(year=when.year - 100) if is_future else when


def _date_position(head: Sequence[Sequence[object]], date_format: str, wanted: str | None) -> int:
    """Of the columns that fit, which volumes can too, the one that is named or else the first."""
    fits = Counter(
        at
        for cells in head
        for at in edge_columns(len(cells))
        if parse_date(cells[at], date_format)
    )
    if head and not fits:
        typical = ", ".join(map(text_of, head[len(head) // 2]))
        raise InputError(
            f"no cell is a date written as {date_format}, in rows such as {shown(typical)}; "
            f"correct {option('date_format')}"
        )

    def claim(at: int) -> tuple[bool, bool, int, int]:
        texts = [text_of(cells[at]) for cells in head if at < len(cells)]
        is_wanted = bool(wanted) and name_key(wanted or "") in {str(at + 1), *map(name_key, texts)}
        return is_wanted, Field.DATE in map(field_of, texts), fits[at], -at

    return max(fits, key=claim, default=0)

"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import islice

from volmon.errors import InputError
from volmon.sources.decoding import decode
from volmon.sources.options import ReadOptions
from volmon.sources.tables.cells import TEXT, shown, text_of
from volmon.sources.tables.formats import parse_date, with_standard_dates
from volmon.sources.tables.limits import check_shape
from volmon.sources.tables.table import (
    HEAD_ROWS,
    Row,
    Table,
    build_table,
    is_data_row,
    is_header_row,
)

# Commas and spaces come last, as they also occur inside dates and numbers.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_HEAD_LENGTH = 2_000_000  # characters, enough for several of the widest rows
_WEB_PAGE = re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|table|div|meta)", re.IGNORECASE)
_TITLE = re.compile(r"<title>([^<]{1,200})", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*["\d])')


def read_delimited(data: bytes, options: ReadOptions) -> Table:
    """Raises InputError if the bytes are not a table of dated rows, or too large a one."""
    text = table_text(data, options.encoding)
    separator = _find_separator(text[:_HEAD_LENGTH], options.date_format)
    table = build_table(with_standard_dates(split_rows(text, separator), options), TEXT)
    ends_abruptly = not text.endswith(("\n", "\r"))
    return replace(table, row_word="line", separator=separator, ends_abruptly=ends_abruptly)


def table_text(data: bytes, encoding: str | None) -> str:
    """Raises InputError for another kind of document, or too large a one."""
    check_shape(
        rows=max(data.count(b"\n"), data.count(b"\r")),
        cells=max(data.count(separator.encode()) for separator in "\t;|,"),
    )
    text = decode(data, encoding)
    _refuse_other_documents(text[:_HEAD_LENGTH])
    return text


def _refuse_other_documents(head: str) -> None:
    if "\0" in head:
        raise InputError("it holds binary data, not a table of prices; export CSV or xlsx")
    if _WEB_PAGE.match(head):
        title = _TITLE.search(head)
        page = f"a web page ({shown(title[1])})" if title else "a web page or other markup"
        raise InputError(f"it is {page}, not price data; download the prices again, as CSV or xlsx")
    if _JSON.match(head):
        raise InputError(f"it holds JSON, {shown(head, 160)}, not a table; export CSV or xlsx")


def _find_separator(head: str, date_format: str | None) -> str:
    """The first separator that cuts about as many lines into dates and numbers as any does."""
    lines = list(islice(filter(str.strip, _lines(head)), HEAD_ROWS))
    figures = [line for line in lines if len(re.findall(r"\d", line[:200])) > 5] or lines
    probes = figures[:: -1 - len(figures) // 15]
    data_rows, header_rows = {}, {}
    for separator in SEPARATORS:
        rows = [_split(line, separator) for line in probes if separator in line]
        data_rows[separator] = sum(
            any(parse_date(text, date_format) for text in row) if date_format else is_data_row(row)
            for row in rows
        )
        header_rows[separator] = 0 if separator == " " else sum(map(is_header_row, rows))
    scores = data_rows if any(data_rows.values()) else header_rows
    best = max(scores.values())
    fitting = (each for each in SEPARATORS if scores[each] >= best / 2 > 0)
    separator = next(fitting, max(",;\t|", key=head.count))
    check_shape(columns=max((line.count(separator) for line in lines), default=0))
    return separator


def _lines(text: str) -> Iterator[str]:
    """Split at any kind of line end. StringIO would take four bytes a character."""
    return TextIOWrapper(BytesIO(text.encode()), encoding="utf-8")


def _split(line: str, separator: str) -> list[str]:
    """The first cells of one line, enough to judge it by."""
    reader = csv.reader([line[:2000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True)
    return [text_of(cell) for cell in next(reader, [])]


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Those that are not blank."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and _swallowed_data(cells, separator):
                raise InputError(f"line {number} opens a quotation mark but does not close it")
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"line {number} has a cell of over {csv.field_size_limit():,} characters; look for a "
            "quotation mark that is not closed"
        ) from None


def _swallowed_data(cells: list[str], separator: str) -> bool:
    """Whether a record that spans lines has taken in rows of data, and not just a long note."""
    later_lines = separator.join(cells).splitlines()[1:]
    return any(is_data_row(_split(line.replace('"', ""), separator)) for line in later_lines)

"""Every table as a sheet of one workbook, written a row at a time."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import date, datetime
from itertools import chain, count, islice
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from volmon.report.export.columns import COLUMNS, MONEY_UNIT, OWN_UNIT
from volmon.report.export.tables import Dataset

MOST_ROWS = 1_048_576 - 1  # Excel's, less the headings
_FIRST_EXCEL_DAY = (1900, 3)  # it has no earlier years, and a leap day too many in that one
_WIDTHS = {"name": 24, "headline": 80, "details": 60, "column": 36, "meaning": 80, OWN_UNIT: 24}

Row = Sequence[object]


def write_workbook(tables: Iterable[Dataset], file: BinaryIO) -> None:
    """Raises OSError."""
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    try:
        with (
            tempfile.TemporaryDirectory() as drafts,
            Workbook(file, options | {"tmpdir": drafts}) as workbook,
        ):
            sheets = _Sheets(workbook)
            for table in tables:
                headings = _headings(table)
                sheets.add(table.name, headings, _rows(table, headings))
            sheets.add("units", ["column", "unit", "meaning"], _units())
    except FileCreateError as error:
        raise error.args[0] from None


def _headings(table: Dataset) -> list[str]:
    used = {COLUMNS[heading].unit for heading in table.headings if heading in COLUMNS}
    return ["symbol", "date", *table.headings, *(u for u in (OWN_UNIT, MONEY_UNIT) if u in used)]


def _rows(table: Dataset, headings: list[str]) -> Iterator[Row]:
    for rows, units in table.parts:
        stated = rows.assign(**asdict(units)) if units else rows
        yield from stated.reindex(columns=headings).to_numpy(object).tolist()


def _units() -> Iterator[Row]:
    for name, (unit, meaning) in COLUMNS.items():
        yield name, f"see the row's {unit}" if unit in (OWN_UNIT, MONEY_UNIT) else unit, meaning


class _Sheets:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._heading = workbook.add_format({"bold": True})
        self._day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self._instant = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        self._text = workbook.add_format({"quote_prefix": True})  # text even once it is edited

    def add(self, name: str, headings: Sequence[str], rows: Iterator[Row]) -> None:
        """Rows beyond a sheet's limit go on in `name_2`, and so on."""
        first = list(islice(rows, 1))
        for page in count(1):
            sheet = self._workbook.add_worksheet(name if page == 1 else f"{name}_{page}")
            sheet.freeze_panes(1, 1)
            for column, heading in enumerate(headings):
                sheet.set_column(column, column, _WIDTHS.get(heading, max(len(heading) + 3, 16)))
                sheet.write_string(0, column, heading, self._heading)
            for number, row in enumerate(islice(chain(first, rows), MOST_ROWS), start=1):
                self._write(sheet, number, row)
            if not (first := list(islice(rows, 1))):
                return

    def _write(self, sheet: Worksheet, row: int, cells: Row) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, float | int):
                if math.isfinite(cell):
                    sheet.write_number(row, column, +cell)  # True is 1
            elif isinstance(cell, str):
                if cell:
                    # XlsxWriter takes text between <r> and </r> for XML of its own.
                    sheet.write_string(row, column, cell + " " * cell.endswith("</r>"), self._text)
            elif isinstance(cell, date):
                if (cell.year, cell.month) < _FIRST_EXCEL_DAY:
                    sheet.write_string(row, column, cell.isoformat()[:10])
                else:
                    is_instant = isinstance(cell, datetime) and cell.tzinfo
                    look = self._instant if is_instant else self._day
                    sheet.write_datetime(row, column, cell, look)

"""Excel workbooks, and which of their sheets holds the prices."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING
from zipfile import ZipFile

from volmon.errors import InputError
from volmon.sources.options import ReadOptions, option
from volmon.sources.tables.cells import listed, shown
from volmon.sources.tables.formats import with_standard_dates
from volmon.sources.tables.headings import find_name
from volmon.sources.tables.limits import check_bytes, check_shape
from volmon.sources.tables.table import HEAD_ROWS, Row, Table, build_table

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

_XLSX_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_FEWEST_ROWS = 3  # a sheet of notes can hold a date or two


@dataclass(frozen=True)
class Sheet:
    is_visible: bool
    grid: Callable[[], Iterable[Sequence[object]]]  # from A1, with None for an empty cell

    def rows(self) -> Iterator[Row]:
        """Those that are not blank."""
        seen = 0
        for number, cells in enumerate(self.grid(), start=1):
            seen += len(cells)
            check_shape(rows=number, cells=seen)
            if cells.count(None) < len(cells):
                last = next(end for end in range(len(cells), 0, -1) if cells[end - 1] is not None)
                yield number, cells[:last]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_XLSX_SIGNATURE, _XLS_SIGNATURE))


@contextmanager
def open_sheets(data: bytes) -> Iterator[dict[str, Sheet]]:
    """The sheets by name. They are parsed as they are read, so read them inside the block."""
    try:
        with warnings.catch_warnings(action="ignore"):  # on styles and extensions, not values
            yield _xlsx_sheets(data) if data.startswith(_XLSX_SIGNATURE) else _xls_sheets(data)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # whatever the parsers raise, down to a panic in Rust
        raise InputError(
            "it is a damaged workbook, one with a password, or some other archive; unpack it, or "
            "save it again as xlsx or CSV"
        ) from error


def read_workbook(data: bytes, options: ReadOptions, symbol: str | None) -> tuple[Table, str]:
    """The table and its sheet's name. Of several sheets of prices, `symbol` may name one."""
    with open_sheets(data) as sheets:
        if not options.sheet:
            name = _sheet_of_prices(sheets, options, symbol)
        elif not (name := find_name(options.sheet, sheets) or ""):
            raise InputError(
                f"there is no sheet {shown(options.sheet)}; use one of {listed(sheets)}"
            )
        return build_table(with_standard_dates(sheets[name].rows(), options), object), name


def _xlsx_sheets(data: bytes) -> dict[str, Sheet]:
    # Not calamine, which holds a sheet's whole rectangle: one stray cell could exhaust memory.
    import openpyxl  # a tenth of a second, which most runs do not need

    def grid(sheet: "ReadOnlyWorksheet") -> Iterable[Sequence[object]]:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
        return sheet.iter_rows(values_only=True)

    with ZipFile(BytesIO(data)) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), "unpacked, the workbook")
    book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    return {
        sheet.title: Sheet(sheet.sheet_state == "visible", partial(grid, sheet))
        for sheet in book.worksheets
    }


def _xls_sheets(data: bytes) -> dict[str, Sheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def grid(name: str) -> Iterable[Sequence[object]]:
        return book.get_sheet_by_name(name).to_python(skip_empty_area=False, empty_as_none=True)

    book = CalamineWorkbook.from_filelike(BytesIO(data))
    return {
        sheet.name: Sheet(sheet.visible == SheetVisibleEnum.Visible, partial(grid, sheet.name))
        for sheet in book.sheets_metadata
    }


def _sheet_of_prices(sheets: Mapping[str, Sheet], options: ReadOptions, symbol: str | None) -> str:
    visible = [name for name, sheet in sheets.items() if sheet.is_visible]
    priced = [name for name in visible if _holds_prices(sheets[name], options)]
    if len(priced) < 2:
        return (priced or visible or list(sheets))[0]
    if symbol and (name := find_name(symbol, priced)):
        return name
    raise InputError(
        f"several sheets hold prices: {listed(priced)}; choose one with {option('sheet')}"
    )


def _holds_prices(sheet: Sheet, options: ReadOptions) -> bool:
    try:
        table = build_table(with_standard_dates(islice(sheet.rows(), HEAD_ROWS), options), object)
    except InputError:
        return False
    return len(table.row_numbers) >= _FEWEST_ROWS

"""Price files into raw bars: CSV, TSV and xlsx, told apart by their contents."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from volmon.errors import InputError
from volmon.sources.options import ReadOptions
from volmon.sources.source import Habits, Reading, Source
from volmon.sources.tables.delimited import SEPARATORS, read_delimited
from volmon.sources.tables.interpret import interpret
from volmon.sources.tables.limits import MAX_BYTES, check_bytes
from volmon.sources.tables.workbooks import read_workbook
from volmon.text import one_line, suggest

_ZIP_SIGNATURE = b"PK\x03\x04"
_OTHER_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password; save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"%PDF": "a PDF document, not price data; export CSV or xlsx",
    b"PAR1": "a Parquet file; save it as CSV, or pass its DataFrame to volmon.analyze()",
}


@dataclass(frozen=True)
class FileSource(Source):
    path: Path
    options: ReadOptions
    prefer_symbol: str | None = None

    habits = Habits(is_edited=True, rows_are_final=True)

    @property
    def label(self) -> str:
        return one_line(str(self.path))

    def read(self, start: date | None = None) -> Reading:
        return read_file(self.path, self.options, prefer_symbol=self.prefer_symbol)

    def saved_at(self) -> datetime | None:
        try:
            return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)
        except OSError:
            return None


def read_file(path: Path, options: ReadOptions, *, prefer_symbol: str | None = None) -> Reading:
    """One series from a file. Raises InputError, which names the file.

    `prefer_symbol` picks the series when the file holds several, and is otherwise ignored.
    """
    try:
        return _read_bytes(_contents(path), options, prefer_symbol)
    except InputError as error:
        raise InputError(f"{one_line(str(path))}: {error}") from None


def _contents(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size, "the file")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # a pipe does not tell its size
    except FileNotFoundError:
        neighbours = (one_line(each.name) for each in path.parent.glob("*.*"))
        remedy = suggest(path.name, neighbours, most=1, otherwise="check the path")
        raise InputError(f"there is no such file; {remedy}") from None
    except IsADirectoryError:
        raise InputError("it is a folder; name one of its files") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    check_bytes(len(data), "the file")
    return data


def _read_bytes(data: bytes, options: ReadOptions, prefer_symbol: str | None) -> Reading:
    for signature, what in _OTHER_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"it is {what}")
    if data.startswith(_ZIP_SIGNATURE):
        table, sheet = read_workbook(data, options.sheet, options.symbol or prefer_symbol)
        form = f'workbook, sheet "{sheet}"'
    else:
        table = read_delimited(data)
        form = f"text, separated by {SEPARATORS[table.separator or ',']}"
    reading = interpret(table, options, prefer_symbol)
    layout = ("Format", f"{form}; the data start on {table.place(0)}")
    return replace(reading, understood=(layout, *reading.understood))

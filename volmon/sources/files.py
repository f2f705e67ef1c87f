"""Price files into raw bars: text and workbooks, told apart by their contents."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from volmon.errors import InputError
from volmon.sources.decoding import is_in_another_code_page
from volmon.sources.options import ReadOptions, option
from volmon.sources.source import Reading, Source, SourceProfile
from volmon.sources.tables.delimited import SEPARATORS, read_delimited, split_rows, table_text
from volmon.sources.tables.interpret import interpret
from volmon.sources.tables.limits import MAX_BYTES, check_bytes
from volmon.sources.tables.table import Row, Table
from volmon.sources.tables.workbooks import is_workbook, open_sheets, read_workbook
from volmon.text import one_line, suggest

GZIP_SIGNATURE = b"\x1f\x8b"
_OTHER_SIGNATURES = {
    GZIP_SIGNATURE: "compressed with gzip; unpack it first",
    b"%PDF": "a PDF document, not price data; export CSV or xlsx",
    b"PAR1": "a Parquet file; save it as CSV, or pass its DataFrame to volmon.analyze()",
}


@dataclass(frozen=True)
class FileSource(Source):
    path: Path
    options: ReadOptions
    prefer_symbol: str | None = None

    profile = SourceProfile(is_edited=True, rows_are_final=True)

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
    with _naming(path):
        return read_bytes(_contents(path, is_watched=bool(prefer_symbol)), options, prefer_symbol)


def read_bytes(data: bytes, options: ReadOptions, prefer_symbol: str | None) -> Reading:
    _refuse_other_formats(data)
    if is_workbook(data):
        table, sheet = read_workbook(data, options, options.symbol or prefer_symbol)
        return _interpret(table, f'workbook, sheet "{sheet}"', options, prefer_symbol)
    with _naming_the_encoding(data, options.encoding):
        table = read_delimited(data, options)
        form = f"text, separated by {SEPARATORS[table.separator or ',']}"
        return _interpret(table, form, options, prefer_symbol)


@contextmanager
def open_grids(path: Path, encoding: str | None = None) -> Iterator[dict[str, Iterator[Row]]]:
    """Any saved table's rows: by visible sheet or, for text, as each separator would cut them.

    An InputError, from here or from inside the block, is given the file's name.
    """
    with _naming(path), grids_of(_contents(path), encoding) as grids:
        yield grids


@contextmanager
def grids_of(data: bytes, encoding: str | None = None) -> Iterator[dict[str, Iterator[Row]]]:
    _refuse_other_formats(data)
    if is_workbook(data):
        with open_sheets(data) as sheets:
            yield {name: sheet.rows() for name, sheet in sheets.items() if sheet.is_visible}
    else:
        text = table_text(data, encoding)
        yield {separator: split_rows(text, separator) for separator in "\t;|,"}


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{one_line(str(path))}: {error}") from None


@contextmanager
def _naming_the_encoding(data: bytes, encoding: str | None) -> Iterator[None]:
    """Whatever else seems wrong with garbled text, its encoding is the cause."""
    try:
        yield
    except InputError:
        if encoding or not is_in_another_code_page(data):
            raise
        raise InputError(
            "its text is neither Unicode nor Windows-1252; save it as UTF-8, or name its code page "
            f"with {option('encoding', 'gbk')} for Chinese, cp932 for Japanese, cp1251 for Russian "
            "and so on"
        ) from None


def _contents(path: Path, is_watched: bool = False) -> bytes:
    try:
        check_bytes(path.stat().st_size, "the file")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # a pipe does not tell its size
    except FileNotFoundError:
        neighbours = (
            one_line(each.name)
            for each in path.parent.glob("*.*")
            # A watched file's neighbours with like names are the other markets' files.
            if not is_watched or each.stem.lower() == path.stem.lower()
        )
        remedy = suggest(path.name, neighbours, most=1, otherwise="check the path")
        raise InputError(f"there is no such file; {remedy}") from None
    except IsADirectoryError:
        raise InputError("it is a folder; name one of its files") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    check_bytes(len(data), "the file")
    return data


def _refuse_other_formats(data: bytes) -> None:
    for signature, what in _OTHER_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"it is {what}")


def _interpret(table: Table, form: str, options: ReadOptions, prefer_symbol: str | None) -> Reading:
    reading = interpret(table, options, prefer_symbol)
    layout = ("Format", f"{form}; the data start on {table.place(0)}")
    return replace(reading, understood=(layout, *reading.understood))

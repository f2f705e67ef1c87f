"""Positions from a table as people save it: a CSV file, a workbook or a DataFrame."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

import pandas as pd

from volmon.errors import InputError
from volmon.market.currencies import currency_code
from volmon.portfolios.positions import LARGEST_AMOUNT, MAX_POSITIONS, Position
from volmon.sources.files import open_grids
from volmon.sources.options import DecimalMark, option
from volmon.sources.tables.cells import folded, is_null, listed, shown, text_of
from volmon.sources.tables.delimited import SEPARATORS
from volmon.sources.tables.headings import find_name
from volmon.sources.tables.numbers import doubtful_numbers, parse_number, shown_mark
from volmon.sources.tables.table import HEAD_ROWS, Row
from volmon.text import one_line

_FIELDS = {
    heading: field
    for field, headings in {
        "symbol": "symbol ticker",
        "value": "value marketvalue exposure",
        "quantity": "quantity qty shares units",
        "dv01": "dv01",
        "currency": "currency ccy",
        "hedged": "hedged hedge",
        "side": "side longshort ls direction buysell",
    }.items()
    for heading in headings.split()
}
_AMOUNTS = ("value", "quantity", "dv01")
_CHOICES = {
    "hedged": (
        "true yes y 1 1.0 x hedged wahr vrai ja oui",
        "false no n 0 0.0 unhedged falsch faux nein non",
    ),
    "side": ("short s sell", "long l buy b"),
}
_TOTALS = ("total", "totals", "subtotal", "grandtotal")
_PERHAPS_TOTALS = ("", "sum", "net")
_SPLIT_NUMBER = re.compile(r"[-+]?\d{1,3},\d{3}(\.\d+)?")


def read_positions(
    path: Path, sheet: str | None = None, encoding: str | None = None
) -> tuple[Position, ...]:
    """Raises InputError, which names the file and the line."""
    with open_grids(path, encoding) as grids:
        is_text = grids.keys() <= SEPARATORS.keys()
        if sheet and not is_text:
            if not (name := find_name(sheet, grids)):
                raise InputError(f"there is no sheet {shown(sheet)}; use one of {listed(grids)}")
            grids = {name: grids[name]}
        found = {name: header for name, rows in grids.items() if (header := _find_header(rows))}
        if not found:
            raise InputError(
                "no line holds the headings symbol, and value or quantity; "
                "start it with `symbol,value`, and give each position a line"
            )
        if len(found) > 1 and not is_text:
            raise InputError(
                f"several sheets hold positions: {listed(found)}; choose one with {option('sheet')}"
            )
        name = next(iter(found))
        table = _Table(found[name], "line" if is_text else "row", one_line(str(path)))
        # Commas between cells leave points for decimals.
        return table.positions(grids[name], "point" if is_text and name == "," else None)


def frame_positions(frame: pd.DataFrame) -> tuple[Position, ...]:
    """With the columns of a file; the symbols may be the index. Raises InputError."""
    frame = frame.reset_index() if frame.index.name else frame
    if not (header := _find_header(iter([(0, list(frame.columns))]))):
        raise InputError("the DataFrame needs the columns symbol, and value or quantity")
    rows = enumerate(frame.itertuples(index=False), start=1)
    return _Table(header, "row", "the DataFrame").positions(rows, None)


def _letters(cell: object) -> str:
    """A heading without its punctuation, or a unit in brackets."""
    return "".join(filter(str.isalnum, folded(text_of(cell)[:200].partition("(")[0])))


def _find_header(rows: Iterator[Row]) -> Row | None:
    """Takes the rows as far as the header, under any titles."""
    for number, cells in islice(rows, HEAD_ROWS):
        fields = {_FIELDS.get(_letters(cell)) for cell in cells}
        if "symbol" in fields and fields.intersection(_AMOUNTS):
            return number, cells
    return None


class _Table:
    def __init__(self, header: Row, row_word: str, label: str) -> None:
        number, cells = header
        self._headings = [_letters(cell) for cell in cells]
        self._row_word, self._label = row_word, label
        self._columns: dict[str, int] = {}
        for column, heading in enumerate(self._headings):
            if field := _FIELDS.get(heading):
                if self._columns.setdefault(field, column) != column:
                    raise InputError(f"{row_word} {number} has two columns of {field}; keep one")
            # Passing over a misspelt heading would quietly change the risk.
            elif near := get_close_matches(heading, {*_FIELDS.values()}, n=1, cutoff=0.85):
                raise InputError(
                    f"{row_word} {number} has the heading {shown(text_of(cells[column]))}; "
                    f"did you mean {near[0]}?"
                )

    def positions(self, rows: Iterator[Row], usual: DecimalMark | None) -> tuple[Position, ...]:
        lines = list(islice(filter(self._is_entry, rows), MAX_POSITIONS + 2))
        written = [
            text_of(cell)
            for _, cells in lines
            for field in _AMOUNTS
            if isinstance(cell := self._cell(cells, field), str)
        ]
        mark = shown_mark(written) or usual
        positions: list[Position] = []
        for number, cells in lines:
            place = f"{self._row_word} {number}"
            try:
                position = self._position(cells, mark, f"{self._label}: {place}")
            except ValueError as error:
                raise InputError(f"{place} {error}") from None
            if _is_total(position, positions):
                continue
            if not position.symbol:
                raise InputError(f"{place} has no symbol; add it, or remove the {self._row_word}")
            if len(positions) == MAX_POSITIONS:
                raise InputError(
                    f"{place} is past the limit of {MAX_POSITIONS:,} positions; "
                    "add up each symbol's, or split the portfolio"
                )
            positions.append(position)
        if not positions:
            raise InputError(
                f"it has no positions; give each a {self._row_word} under the headings"
            )
        return tuple(positions)

    def _is_entry(self, row: Row) -> bool:
        """Not blank, a comment, a total, or the headings again."""
        texts = [text for cell in row[1] if (text := text_of(cell))]
        is_comment = bool(texts) and texts[0].startswith("#") and not is_null(texts[0])
        label = _letters(self._cell(row[1], "symbol"))
        return bool(texts) and not (
            is_comment or label in _TOTALS or _FIELDS.get(label) == "symbol"
        )

    def _cell(self, cells: Sequence[object], field: str) -> object:
        column = self._columns.get(field, len(cells))
        return cells[column] if column < len(cells) else None

    def _position(self, cells: Sequence[object], mark: DecimalMark | None, place: str) -> Position:
        """Raises ValueError, with words that follow the line's number."""
        texts = {field: text_of(self._cell(cells, field)) for field in self._columns}
        self._refuse_extra_cells(cells)
        stated = [field for field in _AMOUNTS if not is_null(texts.get(field, ""))]
        if not stated:
            raise ValueError("has no value or quantity; write 0 if nothing is held")
        if len(stated) > 1:
            raise ValueError(f"has both a {stated[0]} and a {stated[1]}; keep one")
        field = stated[0]
        amount = _amount(self._cell(cells, field), field, mark)
        if (is_short := _choice(texts, "side")) is False and amount < 0:
            raise ValueError(f"is long but has a negative {field}; make them agree")
        amount = -abs(amount) if is_short else amount
        currency = texts.get("currency", "")
        try:
            code = None if is_null(currency) else currency_code(currency)
        except ValueError as error:
            raise ValueError(f"has a currency that {error}") from None
        return Position(
            symbol=one_line(texts["symbol"]),
            value=0.0 if field == "quantity" else amount,
            quantity=amount if field == "quantity" else 0.0,
            currency=code,
            hedged=bool(_choice(texts, "hedged")),
            is_dv01=field == "dv01",
            place=place,
        )

    def _refuse_extra_cells(self, cells: Sequence[object]) -> None:
        """1,000 without quotation marks is two cells, and must not be read as 1."""
        texts = [text_of(cell) for cell in cells]
        named = max(column for column, heading in enumerate(self._headings) if heading) + 1
        amounts = [self._columns[field] for field in _AMOUNTS if field in self._columns]
        is_split = any(
            _SPLIT_NUMBER.fullmatch(",".join(texts[column : column + 2]))
            and (len(texts) > len(self._headings) or column + 1 == named)
            for column in amounts
        )
        if is_split or any(text[:1].isdigit() for text in texts[len(self._headings) :]):
            raise ValueError(
                "has more cells than there are headings; write numbers without commas, as 1000000.5"
            )


def _amount(cell: object, field: str, mark: DecimalMark | None) -> float:
    text = text_of(cell)
    if isinstance(cell, str) and mark is None and doubtful_numbers([text]):
        raise ValueError(
            f"has the {field} {shown(text)}, which could be thousands or decimals; "
            "write thousands without a separator, or add a decimal place"
        )
    amount = parse_number(text, mark if mark and isinstance(cell, str) else "point")
    if amount is None or "%" in text or not abs(amount) < LARGEST_AMOUNT:
        raise ValueError(
            f"has the {field} {shown(text)}, which is not a plain number; "
            "write it as 1500000, or -1500000 for a short"
        )
    return amount


def _choice(texts: Mapping[str, str], field: str) -> bool | None:
    """True for the first of the field's two choices, and None for a blank."""
    text = texts.get(field, "")
    first, second = (words.split() for words in _CHOICES[field])
    if folded(text) in (*first, *second):
        return folded(text) in first
    if is_null(text):
        return None
    raise ValueError(f"has {shown(text)} under {field}; write {first[0]} or {second[0]}")


def _is_total(line: Position, above: Sequence[Position]) -> bool:
    """NET is also a share, so this total must add up too."""
    if len(above) < 2 or _letters(line.symbol) not in _PERHAPS_TOTALS:
        return False
    total = math.fsum(position.value + position.quantity for position in above)
    return math.isclose(line.value + line.quantity, total, rel_tol=1e-6)

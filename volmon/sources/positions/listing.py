"""A whole file: the lines of its latest day, each once, checked against its totals."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.portfolios.positions import MAX_POSITIONS, LineType, Position
from volmon.sources.files import open_grids
from volmon.sources.options import DecimalMark, option
from volmon.sources.positions.dates import dates_in, readings
from volmon.sources.positions.headings import fields_of, holds_positions, read_heading
from volmon.sources.positions.lines import Reader
from volmon.sources.positions.tables import NAV, Line, Table, find_tables, labelled
from volmon.sources.tables.cells import folded, is_null, listed, shown, text_of
from volmon.sources.tables.delimited import SEPARATORS
from volmon.sources.tables.headings import find_name
from volmon.sources.tables.numbers import parse_number, shown_mark
from volmon.sources.tables.table import HEAD_ROWS, Row
from volmon.text import one_line

MAX_ROWS = 100_000  # with lots and earlier days
_AS_OF = re.compile(r"as (of|at|on)|download|generated|export|created|period|stand|\bdate\b")
_OTHER_DATES = re.compile("inception|matur|expir|since|opened")
_LOT = re.compile(r"(tax ?)?lot( ?#?\d+)?|detail", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """What a positions file says."""

    positions: tuple[Position, ...]
    days: tuple[date, ...] = ()
    """Its own date, if it has one; both readings of a date such as 01/02/2024."""
    total: float | None = None
    """The last total that it states."""
    nav: float | None = None
    """From a line of its own."""
    disagreement: str | None = None
    """How a stated total differs from the lines, which may then be cut short or mistyped."""
    skipped: tuple[tuple[int, str], ...] = ()
    """Each line that is no position, by number, and what it is."""

    @property
    def day(self) -> date | None:
        """Of two readings the later, so that a file is never wrongly called stale."""
        return max(self.days, default=None)


class _Entry(NamedTuple):
    reader: Reader
    line: Line

    def text(self, field: str) -> str:
        text = self.reader.table.text(self.line, field)
        return "" if is_null(text) else text

    @property
    def is_named(self) -> bool:
        fields = ("symbol", "isin", "description", "type", "class")
        return any(map(self.text, fields))

    @property
    def summed(self) -> str:
        """The field that a total adds up."""
        columns = self.reader.table.columns
        return next(f for f in ("value", "quantity", "dv01", "weight") if f in columns)


def read_positions(path: Path, sheet: str | None = None, encoding: str | None = None) -> Listing:
    """Raises InputError, which names the file and the line."""
    with open_grids(path, encoding) as grids:
        is_text = grids.keys() <= SEPARATORS.keys()
        if sheet and not is_text:
            if not (name := find_name(sheet, grids)):
                raise InputError(f"there is no sheet {shown(sheet)}; use one of {listed(grids)}")
            grids = {name: grids[name]}
        heads = {name: _through_header(rows) for name, rows in grids.items()}
        if not (found := [name for name, head in heads.items() if head]):
            raise InputError(
                "no line holds the headings symbol, and value or quantity; "
                "start it with `symbol,value`, and give each position a line"
            )
        if len(found) > 1 and not is_text:
            raise InputError(
                f"several sheets hold positions: {listed(found)}; choose one with {option('sheet')}"
            )
        name = found[0]
        # Commas between cells leave points for decimals.
        mark: DecimalMark | None = "point" if is_text and name == "," else None
        file = _File(one_line(str(path)), "line" if is_text else "row")
        return file.read(chain(heads[name], grids[name]), mark)


def frame_positions(frame: pd.DataFrame) -> Listing:
    """With the columns of a file; the symbols may be the index. Raises InputError."""
    frame = frame.reset_index() if frame.index.name else frame
    if not (head := _through_header(iter([(0, list(frame.columns))]))):
        raise InputError("the DataFrame needs the columns symbol, and value or quantity")
    rows = enumerate(frame.itertuples(index=False), start=1)
    return _File("the DataFrame", "row").read(chain(head, rows), None)


def holds_a_book(path: Path, encoding: str | None = None) -> bool:
    """Prices may have a symbol and a value too, but they repeat the symbol on every day."""
    with suppress(InputError), open_grids(path, encoding) as grids:
        for rows in grids.values():
            if head := _through_header(rows):
                fields = [read_heading(text_of(cell)).field for cell in head[-1][1]]
                column = fields.index("symbol" if "symbol" in fields else "isin")
                symbols = [str(cells[column : column + 1]) for _, cells in islice(rows, HEAD_ROWS)]
                return "quantity" in fields or len(symbols) <= 4 * len({*symbols})
    return False


def _through_header(rows: Iterator[Row]) -> list[Row]:
    """The rows as far as the first header, or none if there is none."""
    head = []
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        if holds_positions(fields_of([text_of(cell) for cell in row[1]])):
            return head
    return []


class _File:
    def __init__(self, label: str, row_word: str) -> None:
        self._label, self._word = label, row_word
        self._skipped: list[tuple[int, str]] = []

    @contextmanager
    def _at(self, entry: _Entry) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(f"{self._word} {entry.line.number} {error}") from None

    def _number(self, entry: _Entry, field: str) -> float:
        with self._at(entry):
            return entry.reader.number(entry.line, field) or 0.0

    def read(self, rows: Iterator[Row], mark: DecimalMark | None) -> Listing:
        if len(some := list(islice(rows, MAX_ROWS + 1))) > MAX_ROWS:
            raise InputError(f"it is past the limit of {MAX_ROWS:,} rows; keep only today's")
        tables, notices, self._skipped = find_tables(some, self._word)
        readers = [Reader(table, mark) for table in tables]
        entries = [_Entry(reader, line) for reader in readers for line in reader.table.lines]
        entries, days = self._latest(entries)
        held: list[tuple[_Entry, Position]] = []
        totals: list[tuple[_Entry, int]] = []  # with the number of positions above
        nav = None
        for entry in self._without_lots(entries):
            table, line = entry.reader.table, entry.line
            if table.is_nav(line):
                nav = self._number(entry, "value") or nav
                self._skipped.append((line.number, "the NAV"))
            elif totals and totals[-1][1] == len(held) and not entry.is_named:
                self._skipped.append((line.number, "a total"))  # in another currency, say
            elif table.is_total(line) or self._adds_up(entry, held, totals):
                totals.append((entry, len(held)))
                self._skipped.append((line.number, "a total"))
            else:
                held.append((entry, self._position(entry, len(held))))
        if not held:
            raise InputError(f"it has no positions; give each a {self._word} under the headings")
        totals = [each for each in totals if each[0].text(each[0].summed)]
        return Listing(
            self._weighted(held),
            days or _days_of(_stated_date(notices)),
            self._number(totals[-1][0], totals[-1][0].summed) if totals else None,
            nav or _stated_nav(notices, [position for _, position in held]),
            self._disagreement(held, totals) if totals else None,
            tuple(sorted(self._skipped)),
        )

    def _position(self, entry: _Entry, above: int) -> Position:
        with self._at(entry):
            if above == MAX_POSITIONS:
                raise ValueError(
                    f"is past the limit of {MAX_POSITIONS:,} positions; "
                    "add up each symbol's, or split the portfolio"
                )
            place = f"{self._label}: {self._word} {entry.line.number}"
            if not (position := entry.reader.position(entry.line, place)).symbol:
                raise ValueError("has no symbol; add it, or the type cash")
            return position

    def _latest(self, entries: list[_Entry]) -> tuple[list[_Entry], tuple[date, ...]]:
        """Of a history, its last day. A line with no date goes with the one above."""
        titles = {e.reader: "" for e in entries}
        titles = {reader: _stated_date(reader.table.notices) for reader in titles}
        written, last = [], ""
        for entry in entries:
            is_cell = entry.text("date") and not entry.reader.table.is_total(entry.line)
            written.append(last := (is_cell and entry.text("date")) or titles[entry.reader] or last)
        if len(distinct := {*written} - {""}) < 2:
            return entries, _days_of(last)
        orders = readings(distinct)
        latest = {frozenset(t for t in each if each[t] == max(each.values())) for each in orders}
        if len(latest) != 1:
            raise InputError(
                f"its dates, such as {shown(last)}, do not show which is the latest; "
                "write them as 2024-03-15"
            )
        today = latest.pop()
        days = tuple(sorted({max(each.values()) for each in orders}))
        symbols: dict[date, set[str]] = {}
        for entry, text in zip(entries, written, strict=True):
            symbols.setdefault(orders[0].get(text, date.min), set()).add(entry.text("symbol"))
        *earlier, now = (symbols[day] for day in sorted(symbols))
        if not earlier or (entries[0].text("opened") and not now & set().union(*earlier)):
            return entries, days  # the dates of the quotes
        if 2 * len(now & earlier[-1]) < min(len(now), len(earlier[-1])) or "" in written:
            raise InputError(
                "its lines have several dates, but are no history of the same holdings; keep one "
                "day's or, if they say when each was bought, name that column purchase date"
            )
        self._skipped += [
            (entry.line.number, "an earlier day")
            for entry, text in zip(entries, written, strict=True)
            if text not in today
        ]
        return [e for e, text in zip(entries, written, strict=True) if text in today], days

    def _without_lots(self, entries: list[_Entry]) -> list[_Entry]:
        """Lots are left out where other lines of their symbol sum them up."""
        groups: dict[str, tuple[list[_Entry], list[_Entry]]] = {}
        symbol = ""
        for entry in entries:
            own, texts = entry.text("symbol"), entry.line.texts
            is_dated = own[:1].isdigit() and dates_in(own) == [own]
            is_tagged = any(
                _LOT.fullmatch(text) for text in texts if text != own or not own.isupper()
            )
            is_lot = is_dated or is_tagged or entry.text("opened")[-1:].isdigit()
            symbol = symbol if is_lot and (is_dated or not own or _LOT.fullmatch(own)) else own
            if not entry.reader.table.is_total(entry.line):
                groups.setdefault(symbol, ([], []))[is_lot].append(entry)
        dropped = set()
        for summaries, lots in groups.values():
            if summaries and lots:
                field = "quantity" if lots[0].text("quantity") else lots[0].summed
                sums = [sum(self._number(e, field) for e in each) for each in (summaries, lots)]
                if math.isclose(*sums, rel_tol=1e-3):
                    dropped |= {lot.line.number for lot in lots}
                elif any(map(_LOT.fullmatch, lots[0].line.texts)):
                    with self._at(summaries[0]):
                        raise ValueError(f"has a {field} that is not the sum of its lots; mend it")
        self._skipped += [(number, "a lot of a position") for number in dropped]
        return [entry for entry in entries if entry.line.number not in dropped]

    def _adds_up(
        self, entry: _Entry, held: list[tuple[_Entry, Position]], totals: list[tuple[_Entry, int]]
    ) -> bool:
        """NET is also a share, and a blank may be a slip, so such a total must be right."""
        is_bare = not entry.is_named or folded(entry.text("symbol")) in ("sum", "net")
        if len(held) < 2 or not is_bare or not entry.text(entry.summed):
            return False
        return not self._disagreement(held, [*totals, (entry, len(held))])

    def _disagreement(
        self, held: list[tuple[_Entry, Position]], totals: list[tuple[_Entry, int]]
    ) -> str | None:
        """A total may be of all or of a section, net or gross, with or without cash or futures."""
        amounts = np.array([self._number(entry, entry.summed) for entry, _ in held])
        signs = np.array([np.sign(p.quantity or p.value or p.weight or 1) for _, p in held])
        kinds = np.array([position.type for _, position in held])
        ways = [amounts, abs(amounts) * signs, abs(amounts)]
        ways += [ways[1] * (kinds != kind) for kind in (LineType.CASH, LineType.FUTURE)]
        ways += [abs(amounts) * (signs == sign) * by for sign, by in ((1, 1), (-1, 1), (-1, -1))]
        sums = np.pad(np.cumsum(ways, axis=1), ((0, 0), (1, 0)))
        sections = [(entry.reader, entry.line.title) for entry, _ in held]
        edges = {0, len(held), *(above for _, above in totals)}
        edges |= {n for n in range(1, len(held)) if sections[n] != sections[n - 1]}
        slack = sum(e.reader.rounding(e.line, e.summed) for e, _ in held)
        currencies = {p.value_currency for _, p in held} - {None}
        for entry, above in totals:
            stated, others = self._number(entry, entry.summed), np.array([*edges - {above}])
            parts = (sums[:, [above]] - sums[:, others]) * np.sign(above - others)
            label = " ".join(entry.reader.table.labels(entry.line))
            parts = parts if re.search("long|short", label) else parts[:-3]
            gap = min(abs(parts - stated).min(), abs(sums[:3, -1] - stated).min())
            # Values in several currencies have no sum until they are converted.
            is_converted = len(currencies | {entry.text("currency")} - {""}) > 1
            if gap > slack + 1e-9 * abs(stated) and not (is_converted and currencies):
                return (
                    f"{self._label}: {self._word} {entry.line.number} gives a total of "
                    f"{stated:,.2f}, but the positions add up to {sums[1, -1]:,.2f}; look for a "
                    f"{self._word} that is missing or mistyped"
                )
        return None

    def _weighted(self, held: Sequence[tuple[_Entry, Position]]) -> tuple[Position, ...]:
        """Weights without a per cent sign are in whichever unit makes sense of their sum."""
        bare = {
            n: p.weight for n, (e, p) in enumerate(held) if p.weight and "%" not in e.text("weight")
        }
        positions = [position for _, position in held]
        if bare:
            table: Table = held[min(bare)][0].reader.table
            scale = table.headings[table.columns["weight"]].scale
            sizes = [abs(weight) / scale for weight in bare.values()]
            is_whole = math.isclose(sum(bare.values()) / scale, 1, abs_tol=0.02)
            is_fraction, is_percent = is_whole or max(sizes) <= 1, sum(sizes) > 10
            if is_whole if scale != 1 else is_fraction == is_percent:
                raise InputError("its weights could be fractions or per cents; write each as 60%")
            for number, weight in bare.items() if scale == 1 and is_percent else ():
                positions[number] = replace(positions[number], weight=weight / 100)
        return tuple(positions)


def _stated_date(notices: Sequence[Line]) -> str:
    """The end of the period that a title or a notice gives."""
    texts = (" ".join(line.texts) for line in notices[:HEAD_ROWS])
    said = (t for t in texts if _AS_OF.search(folded(t)) and not _OTHER_DATES.search(folded(t)))
    return next((dates[-1] for text in said if (dates := dates_in(text))), "")


def _stated_nav(notices: Sequence[Line], positions: Sequence[Position]) -> float | None:
    """Beside the table, where a fund may also give that of one share."""
    pairs = (pair for pair in map(labelled, notices) if pair and NAV.fullmatch(pair[0]))
    texts = [text for _, text in pairs]
    navs = (parse_number(text, shown_mark(texts) or "point") or 0.0 for text in texts)
    gross = sum(abs(each.value or each.stated_value or 0.0) for each in positions)
    return next((nav for nav in navs if nav > gross / 20 > 0), None)


def _days_of(written: str) -> tuple[date, ...]:
    return tuple(sorted({each[written] for each in readings([written])}))

"""A file's rows, sorted into tables of positions, their totals, and what is skipped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from volmon.errors import InputError
from volmon.market.currencies import is_currency
from volmon.sources.options import FILE_SUFFIXES
from volmon.sources.positions.dates import dates_in
from volmon.sources.positions.headings import (
    AMOUNTS,
    NUMBERS,
    choose_columns,
    fields_of,
    holds_positions,
    read_heading,
    words_of,
)
from volmon.sources.positions.types import is_section
from volmon.sources.tables.cells import folded, is_null, name_set, text_of
from volmon.sources.tables.numbers import is_number
from volmon.sources.tables.table import Row

ERROR = re.compile(r"#[^\s#]+[!?]$|#N/?[AVDB]\b|###+$|Err:\d+$", re.IGNORECASE)
SHORT = name_set("short s sh sell sold shrt -1 -")
LONG = name_set("long l buy bought b 1 +1 +")
_TOTAL = re.compile(
    r"(sub|grand)?totals?\b.*|.* (sub)?totals?|summe|gesamt\w*|totaal|totale|(account|portfolio) "
    r"value|(long|short|net|gross) (market value|exposure)"
)
NAV = re.compile(r"(total |fund )?(nav|net assets?( value)?|net liquidat(ion|ing)( value)?)")
_CASH = re.compile("(total )?cash( balance)?")
_TICKER = re.compile(r"\S*[^\s:]|[^a-z\s]{1,8}( [^a-z\s]{1,8}){1,2}( Equity| Index| Comdty)?")
_TRADE = re.compile(r"(you |market |limit )?(buy|sell|bought|sold|bot|sld|kauf|verkauf)\b")
_OF_TRADES = name_set(
    "tprice proceeds tradeid orderid ordertype transactionid transactiondate transcode "
    "activitydate rundate executionprice fillprice netamount principalamount exdate"
)
_OF_MARKS = re.compile("(current|last|mark|market|mkt|close|closing)(price|val|value)")
_PRICES_PAID = ({"tradedate", "price"}, {"tradedate", "tradeprice"}, {"date", "commission"})
_OF_OTHER_THINGS = re.compile(
    "term|period|tax|gain|matur|durat|horizon|rating|recomm|consensus|signal|opinion|analyst|view"
)
_OF_GROUPS = re.compile("account|sector|asset|summary|region|country|categor|strategy|desk|metric")


class Line(NamedTuple):
    number: int
    cells: Sequence[object]
    texts: list[str]
    title: str = ""  # of the section that it is in


@dataclass(eq=False)
class Table:
    header: Line
    notices: list[Line]  # those above it
    lines: list[Line] = field(default_factory=list)  # with its totals

    def __post_init__(self) -> None:
        self.headings = [read_heading(text) for text in self.header.texts]
        self.columns = choose_columns(self.headings)

    def text(self, line: Line, field: str) -> str:
        column = self.columns.get(field, len(line.texts))
        return line.texts[column] if column < len(line.texts) else ""

    def values(self, column: int) -> set[str]:
        texts = {line.texts[column] for line in self.lines if column < len(line.texts)}
        return {folded(text) for text in texts if not is_null(text)}

    def labels(self, line: Line) -> list[str]:
        """What may call it a total: its symbol, its first cell or, with no symbol, any cell."""
        symbol = self.text(line, "symbol")
        is_short = symbol and not is_null(symbol) and not is_number(symbol)
        return [" ".join(words_of(text)) for text in ([symbol] if is_short else line.texts)]

    def is_total(self, line: Line) -> bool:
        is_path = self.text(line, "symbol").endswith(FILE_SUFFIXES)
        return not is_path and any(map(_TOTAL.fullmatch, self.labels(line)))

    def is_nav(self, line: Line) -> bool:
        return any(map(NAV.fullmatch, self.labels(line)))

    def is_notice(self, line: Line) -> bool:
        """Words without an amount, where no symbol stands."""
        amounts = [self.text(line, field) for field in (*AMOUNTS, "price")]
        if any(text and (is_number(text) or ERROR.match(text)) for text in amounts):
            return False
        symbol, filled = self.text(line, "symbol"), [text for text in line.texts if text]
        if len(filled) == 1 and is_section(filled[0]):
            return True
        if ERROR.match(filled[0]) or _TICKER.fullmatch(symbol) or symbol.endswith(FILE_SUFFIXES):
            return False
        is_blank = all(map(is_null, amounts)) and (len(filled) < 3 or not symbol)
        return is_blank or len(filled[0].split()) > 4 or bool(dates_in(" ".join(filled[:2])))

    @cached_property
    def is_of_trades(self) -> bool:
        """Dated purchases and sales are trades, unless each is marked at today's price."""
        names = {heading.name for heading in self.headings}
        if names & _OF_TRADES or any(map(_OF_MARKS.fullmatch, names)):
            return bool(names & _OF_TRADES)
        is_dated = "opened" in self.columns or bool(names & {"date", "datum", "time", "datetime"})
        return any(pair <= names for pair in _PRICES_PAID) or any(
            (is_dated or heading.field not in ("side", "type", "quantity"))
            and any(map(_TRADE.match, self.values(column)))
            for column, heading in enumerate(self.headings)
            if heading.field in ("", "side", "type") and not self._is_about_other_things(column)
        )

    def find_sides(self) -> None:
        """Under any heading, a column of nothing but long and short holds the sides."""
        for column, heading in enumerate(self.headings):
            words = {text.split()[0] for text in self.values(column)}
            is_sides = words <= SHORT | LONG and words & {"long", "short", "buy", "sell"}
            if is_sides and heading.field != "symbol" and not self._is_about_other_things(column):
                others = (each for each in enumerate(self.headings) if each[0] != column)
                self.headings[column] = heading._replace(field="side", rank=99)
                if any(each.field in AMOUNTS for _, each in others):
                    self.columns = choose_columns(self.headings)

    def _is_about_other_things(self, column: int) -> bool:
        name = self.headings[column].name
        return bool(_OF_OTHER_THINGS.search(name)) or name in ("note", "notes", "comment")


class Layout(NamedTuple):
    tables: list[Table]
    notices: list[Line]
    skipped: list[tuple[int, str]]  # each line's number, and what it is


def find_tables(rows: Sequence[Row], row_word: str) -> Layout:
    """Raises InputError for a table that may hold positions but cannot be read."""
    lines = [Line(number, cells, [text_of(cell) for cell in cells]) for number, cells in rows]
    tables: list[Table] = []
    notices: list[Line] = []
    skipped: list[tuple[int, str]] = []
    table, title, above, told = None, "", 0, 0
    for line in _of_positions([line for line in lines if any(line.texts)], notices):
        first = next(filter(None, line.texts))
        is_apart, above = line.number > above + 1, line.number
        is_words = not any(text[-1:].isdigit() and is_number(text) for text in line.texts)
        fields = fields_of(line.texts) if is_words else set()
        try:
            if holds_positions(fields) or (tables and _holds_cash(line, fields)):
                tables.append(table := Table(_as_positions(line, fields), notices[told:]))
                title = title if notices and notices[-1].number >= line.number - 2 else ""
                told = len(notices)
            elif (
                first.startswith("#")
                and not (ERROR.match(first) and first.strip("#"))
                and (first.strip("#") or is_words)
            ):
                notices.append(line)
            elif tables and is_apart and is_words and _is_other_header(line, fields):
                table = None
                skipped.append((line.number, "another table, with no positions"))
            elif table is None or table.is_notice(line):
                notices.append(line)
                title = first if is_section(first) and sum(map(bool, line.texts)) == 1 else ""
            else:
                table.lines.append(line._replace(title=title))
                title = "" if title and table.is_total(line) else title
        except ValueError as error:
            raise InputError(f"{row_word} {line.number} {error}") from None
    trades = [table for table in tables if table.is_of_trades]
    tables = [table for table in tables if not table.is_of_trades]
    if trades and not any(table.lines for table in tables):
        raise InputError(
            f"{row_word} {trades[0].header.number} heads a list of trades, not of what is held; "
            "export the positions instead"
        )
    skipped += [(table.header.number, "a list of trades") for table in trades]
    for table in tables[1:]:
        if _repeats(table, tables[0], row_word):
            tables.remove(table)
            skipped.append((table.header.number, "another table of the same holdings"))
    for table in tables:
        try:
            table.find_sides()
        except ValueError as error:
            raise InputError(f"{row_word} {table.header.number} {error}") from None
    # Cash may be given beside the table, under a label.
    cash = [line for line in notices if len(pair := labelled(line)) and _CASH.fullmatch(pair[0])]
    if cash and not any("cash" in folded(t.text(n, "symbol")) for t in tables for n in t.lines):
        notices.remove(line := cash[0])
        cells = ["cash", labelled(line)[1]]
        lines = [Line(line.number, cells, cells)]
        tables.append(Table(Line(0, [], ["symbol", "value"]), [], lines))
    return Layout(tables, notices, skipped + [(line.number, "text") for line in notices])


def labelled(line: Line) -> tuple[str, ...]:
    """Its label and number, if it is no more than that."""
    filled = [text for text in line.texts if text]
    is_pair = len(filled) == 2 and is_number(filled[1]) and "%" not in filled[1]
    return (" ".join(words_of(filled[0])), filled[1]) if is_pair else ()


def _repeats(table: Table, first: Table, row_word: str) -> bool:
    """Gains or dividends may be listed by symbol too, and must not be added to the holdings."""
    symbols = [
        {each.text(line, "symbol") for line in each.lines if not each.is_total(line)} - {""}
        for each in (table, first)
    ]
    if table.header.texts == first.header.texts or not symbols[0] & symbols[1]:
        return False
    if {*AMOUNTS} & first.columns.keys() - table.columns.keys() and "quantity" not in table.columns:
        return True
    raise InputError(
        f"{row_word} {table.header.number} heads another table with some of the same symbols; "
        "remove it, or give it the first one's headings if it is held too"
    )


def _of_positions(lines: list[Line], notices: list[Line]) -> Iterator[Line]:
    """Of a statement whose rows each name their section, only the positions and closing cash."""
    if not lines or not any(line.texts[1:2] == ["Header"] for line in lines[:5]):
        yield from lines
        return
    cash, is_held = {}, False
    for line in lines:
        if line.texts[1:2] == ["Header"]:
            is_held = bool(re.fullmatch("(open )?(positions|holdings)", folded(line.texts[0])))
        if line.texts[2:3] == ["Ending Cash"] and len(line.texts) > 4:
            cash[line.texts[3] if is_currency(line.texts[3]) else "Cash"] = line
        elif is_held:
            yield line
        else:
            notices.append(line)
    yield Line(0, [], ["symbol", "quantity", "type"])
    for name, line in cash.items():
        if name != "Cash" or len(cash) == 1:  # which sums up the currencies
            yield Line(line.number, [name, line.cells[4], "cash"], [name, line.texts[4], "cash"])


def _holds_cash(line: Line, fields: set[str]) -> bool:
    is_balances = "currency" in fields and not fields & {"date", "opened", "description", "value"}
    return is_balances and bool(fields & {"amount", "quantity"})


def _as_positions(line: Line, fields: set[str]) -> Line:
    """A table of balances is one of currencies and their quantities."""
    names = {} if holds_positions(fields) else {"currency": "symbol", "amount": "quantity"}
    return line._replace(texts=[names.get(read_heading(t).field, t) for t in line.texts])


def _is_other_header(line: Line, fields: set[str]) -> bool:
    """Raises ValueError if its table could hold more positions."""
    filled = [text for text in line.texts if text]
    is_summary = bool(_OF_GROUPS.match(folded(filled[0]))) and not fields & {"quantity", "price"}
    if len(filled) < 2 or not (fields or is_summary) or dates_in(" ".join(filled)):
        return False
    if fields & {*NUMBERS} and not (is_summary or fields & {"date", "opened"}):
        raise ValueError("heads another table of amounts, with no symbols; add a column of them")
    return True

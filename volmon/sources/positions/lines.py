"""One line of a table, as a typed position."""

import math
import re
from dataclasses import replace
from functools import cached_property

from volmon.market.currencies import currency_code, currency_in, is_currency, pair_of
from volmon.portfolios.positions import LARGEST_AMOUNT, LineType, Position
from volmon.sources.options import DecimalMark
from volmon.sources.positions import types
from volmon.sources.positions.contracts import RIGHTS, Terms, as_option, expiry_of, terms_in
from volmon.sources.positions.headings import AMOUNTS, NUMBERS, words_of
from volmon.sources.positions.tables import ERROR, LONG, SHORT, Line, Table
from volmon.sources.tables.cells import folded, is_null, name_set, shown
from volmon.sources.tables.numbers import doubtful_numbers, parse_number, shown_mark
from volmon.text import one_line

_CHOICES = {
    "hedged": (
        name_set("true yes y 1 1.0 x hedged wahr vrai ja oui"),
        name_set("false no n 0 0.0 unhedged falsch faux nein non"),
        "true or false",
    ),
    "side": (SHORT - {"-"}, LONG, "long or short"),
}
_SPLIT_NUMBER = re.compile(r"[-+$€£(]*\d{1,3},\d{3}(\.\d+)?\)?")
_PENCE = re.compile(r"(?<=\d)\s?(p|GBX|GBp)$")


class Reader:
    """Reads a table's lines. Raises ValueError, with words that follow the line's number."""

    def __init__(self, table: Table, usual_mark: DecimalMark | None) -> None:
        self.table, self._columns = table, table.columns
        numbers = [column for field, column in table.columns.items() if field in NUMBERS]
        terms = [table.columns[f] for f in ("strike", "implied_volatility") if f in table.columns]
        cells = (
            line.cells[c] for line in table.lines for c in numbers + terms if c < len(line.cells)
        )
        self._mark = shown_mark(c.strip() for c in cells if isinstance(c, str)) or usual_mark
        unread = {*numbers, table.columns.get("symbol")}
        self._others = [
            (column, one_line(heading.text))
            for column, heading in enumerate(table.headings)
            if heading.text and column not in unread
        ]
        self._typed = [c for c, h in enumerate(table.headings) if h.field in ("type", "class")]
        self._typed.sort(key=lambda column: table.headings[column].field != "type")
        self._is_sure = {column: self._says_what_is_held(column) for column in self._typed}

    def _says_what_is_held(self, column: int) -> bool | None:
        """Cash and Margin are types of account, and a column of only Cash may be either."""
        kinds = {types.kind_named(text) for text in self.table.values(column)}
        if kinds - {"cash", "account", ""} and self.table.values(column) - {
            "cash",
            "margin",
            "short",
        }:
            return True
        if "account" in kinds or "price" in self._columns:
            return False
        return (
            any(not "".join(line.texts[column : column + 1]) for line in self.table.lines) or None
        )

    def number(self, line: Line, field: str) -> float | None:
        """In whole units, whatever the heading's."""
        if is_null(text := self.table.text(line, field)):
            return None
        column = self._columns[field]
        mark = self._mark if isinstance(line.cells[column], str) else "point"
        if mark is None and doubtful_numbers([text]):
            raise ValueError(
                f"has the {field} {shown(text)}, which could be thousands or decimals; "
                "write thousands without a separator, or add a decimal place"
            )
        amount = parse_number(_PENCE.sub("", text) if field == "price" else text, mark or "point")
        is_percent = "%" in text
        if field in ("price", "duration") and amount is None and not re.search(r"\d", text):
            return None
        if (
            amount is None
            or (is_percent and field not in ("weight", "price", "implied_volatility"))
            or not (abs(amount) < LARGEST_AMOUNT)
        ):
            raise ValueError(
                f"has the {field} {shown(text)}, which is not a plain number; write it as 1500000, "
                "or -1500000 for a short, and put per cents under the heading weight"
            )
        is_fraction = is_percent and field != "price"
        return amount * (0.01 if is_fraction else self.table.headings[column].scale)

    def rounding(self, line: Line, field: str) -> float:
        """The most by which its last digit can have moved the number."""
        decimals = re.search(
            rf"{',' if self._mark == 'comma' else '[.]'}(\d+)", self.table.text(line, field)
        )
        scale = self.table.headings[self._columns[field]].scale
        return 0.5 * scale / 10.0 ** min(len(decimals[1]) if decimals else 0, 12)

    def position(self, line: Line, place: str) -> Position:
        texts = {field: self.table.text(line, field) for field in self._columns}
        self._refuse_damage(line, texts)
        texts = {field: text for field, text in texts.items() if not is_null(text)}
        symbol = one_line(texts.get("symbol") or texts.get("isin", ""))
        description = one_line(texts.get("description", ""))
        said, is_sure = self._said(line, texts)
        if is_option := _is_option(symbol, description, said, texts):
            said = "option"
        elif said == "other":
            raise ValueError(
                f"holds {symbol[:60] or description[:60]}, a derivative that is not valued; "
                "give its exposure to a market"
            )

        has_amount = any(field in texts for field in AMOUNTS if field != "weight")
        read = (f for f in NUMBERS if f in texts and not (f == "weight" and has_amount))
        numbers = {f: number for f in read if (number := self.number(line, f)) is not None}
        if not numbers.keys() & AMOUNTS:
            raise ValueError("has no value or quantity; write 0 if nothing is held")
        quantity, value, price = map(numbers.get, ("quantity", "value", "price"))
        unit = price or (value / quantity if value and quantity else None)
        clues = types.Clues(
            symbol, description, said, unit not in (None, 1, -1), unit == 1, value is not None
        )
        is_cash = not is_option and types.is_cash(clues, is_sure)
        kind = "cash" if is_cash else "" if said in ("cash", "money", "account") else said
        if not (said or is_cash) and "type" in texts and not (clues.is_priced or "dv01" in numbers):
            raise ValueError(
                f"has the type {shown(texts['type'])}; write share, cash, future, forward, "
                "bond, call or put, or rename that column"
            )
        stated = Position(
            symbol.rstrip("* "),
            currency=_currency(texts.get("currency")),
            hedged=bool(_choice(texts, "hedged")),
            place=place,
            price=price or None,
            duration=numbers.get("duration"),
            description=description,
            isin=texts.get("isin", ""),
            columns=tuple(
                (heading, one_line(line.texts[column]))
                for column, heading in self._others
                if column < len(line.texts) and line.texts[column]
            ),
        )
        stated = replace(stated, value_currency=self._value_currency(texts, stated.currency))
        if value and quantity and self.rounding(line, "value") > max(1, 0.01 * abs(value)):
            del numbers["value"]  # too rounded to check anything
        numbers = _signed(numbers, self.is_short(line, texts), kind)
        if is_option:
            numbers["implied_volatility"] = self.number(line, "implied_volatility") or 0.0
            named = " ".join(texts.get(field, "") for field in ("type", "class"))
            return as_option(stated, self._terms(line, texts, named), numbers, named)
        return _typed(stated, kind, numbers)

    def _terms(self, line: Line, texts: dict[str, str], named: str) -> Terms:
        right = RIGHTS.get(folded(texts.get("right", ""))[:1]) or terms_in(named).right
        expiry = expiry_of(texts["expiry"], self._expiries) if "expiry" in texts else None
        return Terms(texts.get("underlying", ""), right, self.number(line, "strike"), expiry)

    @cached_property
    def _expiries(self) -> set[str]:
        texts = (self.table.text(line, "expiry") for line in self.table.lines)
        return {text for text in texts if not is_null(text)}

    def is_short(self, line: Line, texts: dict[str, str]) -> bool | None:
        words = {*words_of(line.title), *words_of(texts.get("type", ""))[:1]}
        is_said = words & {"short", "shorts", "sell"} and "term" not in folded(
            str(texts) + line.title
        )
        return _choice(texts, "side") if "side" in texts else True if is_said else None

    def _said(self, line: Line, texts: dict[str, str]) -> tuple[str, bool | None]:
        """The kind that its columns name, and whether to trust them on cash."""
        named = [(types.kind_named(line.texts[c]), c) for c in self._typed if c < len(line.texts)]
        # A narrow type beats a broad class, but any derivative beats what it is on.
        named.sort(
            key=lambda each: (each[0] not in ("option", "future"), not self._is_sure[each[1]])
        )
        titled = types.kind_named(line.title).replace("bond", "debt")
        kind, column = next((each for each in named if each[0]), (titled, -1))
        return kind, self._is_sure.get(column, True)

    def _value_currency(self, texts: dict[str, str], own: str | None) -> str | None:
        """A value is in the portfolio's currency, unless it says so or stands beside a price."""
        if "value" not in texts:
            return None
        named = _currency(texts.get("value_currency")) or currency_in(texts["value"])
        headed = self.table.headings[self._columns["value"]].currency
        named = headed if named in (None, "$") and headed else named
        currencies = [h for h in self.table.headings if h.field == "currency"]
        is_local = named == "local" or (named in (None, "$") and "price" in self._columns)
        if is_local and own and (len(currencies) == 1 or named == "local"):
            return "GBP" if own in ("GBp", "GBX") else own
        return None if named == "base" else named

    def _refuse_damage(self, line: Line, texts: dict[str, str]) -> None:
        for field, text in texts.items():
            if text[:1] in "#E" and field not in ("", "price", "description") and ERROR.match(text):
                raise ValueError(
                    f"has no {field}, but the spreadsheet error {shown(text)}; mend it"
                )
        # 1,000 without quotation marks is two cells, and must not be read as 1.
        headings, cells = self.table.headings, line.texts
        is_checked = "quantity" in texts and "value" in texts
        is_split = any(
            _SPLIT_NUMBER.fullmatch(f"{cells[column]},{cells[column + 1]}")
            for column in map(self._columns.get, AMOUNTS)
            if column is not None and column + 1 < len(cells)
            if (len(cells) > len(headings) and not is_checked)
            or not any(heading.text for heading in headings[column + 1 :])
        )
        if is_split or any(text[:1].isdigit() for text in cells[len(headings) :]):
            raise ValueError(
                "has more cells than there are headings; write numbers without commas, as 1000000.5"
            )


def typed_line(line: Position, kind: str | None, numbers: dict[str, float]) -> Position:
    """One from the config or Python, by the rules of a file's. Raises ValueError."""
    price = numbers.get("price")
    if kind in RIGHTS.values() or line.strike or types.is_option(line.symbol, "", ""):
        right = kind if kind in RIGHTS.values() else ""
        terms = Terms("", right or "", line.strike, line.expiry)
        return as_option(replace(line, price=price), terms, numbers)
    clues = types.Clues(line.symbol, "", "", price not in (None, 1), price == 1, "value" in numbers)
    kind = kind or ("cash" if types.is_cash(clues, True) else "")
    return _typed(replace(line, price=price, duration=numbers.get("duration")), kind, numbers)


def _is_option(symbol: str, description: str, said: str, texts: dict[str, str]) -> bool:
    has_right = folded(texts.get("right", ""))[:1] in ("c", "p")
    has_strike = bool(texts.get("strike", "").strip("0.,"))
    if has_right or has_strike or types.is_option(symbol, description, said):
        return True
    is_named = said != "bond" and "%" not in description and re.search("(?i)call|put", description)
    return bool(is_named and all(terms_in(description)[1:]))  # as of a fund, whose name says ETF


def _signed(numbers: dict[str, float], is_short: bool | None, kind: str) -> dict[str, float]:
    # A derivative's value may be its gain, which has either sign.
    is_gain = kind in ("future", "forward") and numbers.keys() & {"quantity", "notional"}
    held = [f for f in AMOUNTS if numbers.get(f) and not (is_gain and f == "value")]
    negative = [field for field in held if numbers[field] < 0]
    if is_short:
        return numbers | {field: -abs(numbers[field]) for field in held}
    if negative and is_short is False:
        raise ValueError(f"is long but has a negative {negative[0]}; make them agree")
    if negative and negative != held and "dv01" not in held and numbers.get("price", 1) > 0:
        raise ValueError(f"has a negative {negative[0]} beside a positive amount; make them agree")
    return numbers


def _typed(line: Position, kind: str, numbers: dict[str, float]) -> Position:
    """A quantity is what is held, and a value beside it only a check."""
    quantity, value, notional, multiplier = map(
        numbers.get, ("quantity", "value", "notional", "multiplier")
    )
    if "dv01" in numbers and (numbers["dv01"] or not (quantity or value)):
        if kind not in ("bond", "debt") and (quantity or value):
            raise ValueError(
                "has both a dv01 and another amount; give it the type bond, or keep one"
            )
        return replace(line, value=numbers["dv01"], is_dv01=True, price=None, duration=None)
    if multiplier is not None and multiplier <= 0 and kind != "cash":
        raise ValueError("has a multiplier that is not above 0; give the size of one contract")
    # What the file's own numbers make of one unit at a price of 1.
    whole = notional if kind == "future" and notional else value
    implied = abs(whole / quantity / line.price) if whole and quantity and line.price else None
    if not kind and implied and "%" in line.description and abs(implied / 0.01 - 1) < 0.1:
        kind = "bond"
    if not kind and line.symbol.upper().endswith("=F"):
        kind, multiplier = "future", multiplier or (None if implied else 1.0)
    if not kind and (multiplier or 1) > 1:
        kind = "future"
    if kind in ("cash", "forward"):
        pair = pair_of(line.symbol)
        named = pair.base if pair else types.cash_currency(line.symbol, line.description)
        code = named or line.currency
        if kind == "forward" and not (named and (pair or is_currency(line.symbol.upper()))):
            raise ValueError("is a forward; give the currency bought, such as EUR, as its symbol")
        if kind == "forward":
            value = None if quantity else notional or value
        elif value is not None and not (
            quantity and (is_currency(line.symbol) or (code and quantity == value))
        ):
            quantity = None
        symbol = line.symbol if kind == "forward" else code or "cash"
        label, multiplier = line.description or line.symbol, None
        line = replace(line, symbol=symbol, currency=code, description=label, price=None)
    elif kind == "future":
        if implied and not multiplier and math.isclose(implied, round(implied), rel_tol=1e-5):
            multiplier = float(round(implied))
        if notional and not multiplier:
            quantity = None
        is_sized = notional or value or "weight" in numbers or not line.price or quantity == 0
        if not (multiplier if quantity else is_sized):
            raise ValueError("is a future of unknown size; give its quantity and a multiplier")
        is_gain = not notional and (not value or (implied and implied < (multiplier or 0) / 2))
        value = (
            None
            if quantity and is_gain
            else math.copysign(notional or value or 0, quantity or notional or value or 0)
        )
    elif kind in ("bond", "debt"):
        # Brokers count a bond's nominal, or its hundreds or thousands; accrued interest blurs it.
        sizes = (size for size in (0.01, 1.0, 10.0) if implied and abs(implied / size - 1) < 0.1)
        multiplier = next(sizes, multiplier)
        if kind == "debt" and quantity and not (multiplier or line.duration):
            if value is None:
                raise ValueError("may be a bond or a fund; give it the type bond or share")
            multiplier = 0.01 if abs(value / quantity) < 2 else 1.0
        is_fund = kind == "debt" and (multiplier == 1 or not (quantity or line.duration))
        kind = "share" if is_fund else "bond"
    elif value and notional and not math.isclose(value, notional, rel_tol=0.02):
        raise ValueError("has a value and an exposure that differ; give its type, such as future")
    elif value is None:
        value = notional
    return replace(
        line,
        type=LineType(kind or "share"),
        quantity=quantity or 0.0,
        value=(value or 0.0) if quantity is None else 0.0,
        stated_value=None if quantity is None else value,
        multiplier=multiplier,
        weight=numbers.get("weight"),
    )


def _currency(text: str | None) -> str | None:
    try:
        return text and (currency_in(text) if text in "€£" else currency_code(text))
    except ValueError as error:
        raise ValueError(f"has a currency that {error}") from None


def _choice(texts: dict[str, str], field: str) -> bool | None:
    """True for the first of the field's two choices, and None for a blank."""
    first, second, usual = _CHOICES[field]
    if field not in texts:
        return None
    if (word := folded(texts[field]).split()[0]) in first | second:
        return word in first
    raise ValueError(f"has {shown(texts[field])} under {field}; write {usual}")

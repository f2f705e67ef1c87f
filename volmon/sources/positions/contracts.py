"""An option's terms, from its columns, its OCC symbol, or a broker's description."""

import re
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from volmon.portfolios.options.pricing import LEAST_VOLATILITY, MOST_VOLATILITY
from volmon.portfolios.positions import LineType, Position
from volmon.sources.positions.dates import dates_in, readings
from volmon.sources.tables.cells import shown

RIGHTS = {"c": "call", "p": "put"}
_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_CODE = re.compile(
    r"(?:O:|[-+.])?(?P<root>[A-Z^][A-Z0-9./]{0,6}?)(?P<gap>[ _]*)(?P<day>\d{6}) ?(?P<right>[CP]) ?"
    rf"(?P<strike>{_NUMBER})"
)
_RIGHT = re.compile(rf"\b(call|put)s?\b|(?<=\d) ?([cp])e?$| ([cp]) ?(?={_NUMBER}( \w+)?$)", re.I)
_SIZE = re.compile(r"\(\d+ SHS\)", re.IGNORECASE)
_ROOT = re.compile(r"(?:CALL|PUT) \(([A-Z./]+)\)|([A-Z^][A-Z0-9.=/-]*) (?:US )?[@$\d]")
_ON_A_FUTURE = re.compile(r"\b(fop|futures?)\b", re.IGNORECASE)
_MOST_AS_FRACTION = 3


class Terms(NamedTuple):
    root: str = ""
    right: str = ""
    strike: float | None = None
    expiry: date | None = None


def terms_in(text: str) -> Terms:
    """Those that a symbol or a description gives. Brokers write the month before the day.

    >>> terms_in("SPY200619P00302500") == terms_in("SPY Jun 19 '20 $302.50 Put")
    True
    """
    text = _SIZE.sub("", text[:200]).strip()
    if code := _CODE.fullmatch(text.upper()):
        digits, strike = code["day"], _number(code["strike"])
        digits = digits[4:] + digits[:4] if "_" in code["gap"] else digits
        is_occ = re.fullmatch(r"\d{8}", code["strike"])
        expiry = _days(f"20{digits[:2]}-{digits[2:4]}-{digits[4:]}")
        return Terms(code["root"], _right(code["right"]), strike / (1000 if is_occ else 1), *expiry)
    text = re.sub(r"(?i)\b([a-z]{3})(\d\d?)'(\d\d)\b", r"\1 \2 \3", text)
    # A number beside a date can pass for part of it, so the reading that leaves a strike wins.
    found = [_described(text, written) for written in dates_in(text) or [""]]
    return next((each for each in found if each.strike), found[0])


def _described(text: str, written: str) -> Terms:
    rest = " ".join((text.replace(written, " @ ", 1) if written else text).split())
    right, root = _RIGHT.search(rest), _ROOT.match(rest)
    bare = rest[: right.start()] + " # " + rest[right.end() :] if right else rest
    patterns = (rf"\$ ?({_NUMBER})", rf" ({_NUMBER}) +#", rf"# +({_NUMBER})", rf"@ ({_NUMBER})")
    strike = next(filter(None, (re.search(pattern, bare) for pattern in patterns)), None)
    return Terms(
        root[root.lastindex or 0] if root and (written or right) else "",
        _right(right[0].strip() if right else ""),
        _number(strike[1]) if strike else None,
        *_days(written)[-1:],
    )


def _right(word: str | None) -> str:
    return RIGHTS.get((word or "")[:1].lower(), "")


def _number(text: str) -> float:
    return float(text.replace(",", "") if re.search(r",\d{3}\b", text) else text.replace(",", "."))


def _days(written: str) -> list[date]:
    """Each way to read it that is a weekday, if any is, with the day first before the month."""
    days = list(dict.fromkeys(each[written] for each in readings([written]))) if written else []
    return [day for day in days if day.weekday() < 5] or days


def expiry_of(written: str, column: set[str]) -> date:
    """The column's other dates may tell the order of day and month. Raises ValueError."""
    fitting = {each[written] for each in readings(column)}
    days = [*fitting] if len(fitting) == 1 else _days(written)
    if len(days) != 1:
        fault = "could be either of two days" if days else "is not a day"
        raise ValueError(f"has the expiry {shown(written)}, which {fault}; write it as 2020-06-19")
    return days[0]


def as_option(line: Position, given: Terms, numbers: dict[str, float], said: str = "") -> Position:
    """`given` is from its columns, and `said` its type. Raises ValueError, as a `Reader` does."""
    coded, described = terms_in(line.symbol), terms_in(line.description)
    for name, ours, theirs in zip(Terms._fields[1:], given[1:], coded[1:], strict=True):
        if ours and coded.expiry and theirs and ours != theirs:
            raise ValueError(f"has the {name} {ours}, but its symbol says {theirs}; mend one")
    either = zip(given, coded, described, strict=True)
    root, right, strike, expiry = Terms._make(a or b or c for a, b, c in either)
    symbol = given.root or coded.root or line.symbol or root
    needed = {"strike": strike, "expiry": expiry, "type, call or put": right}
    if lacking := [name for name, term in needed.items() if not term][:2]:
        raise ValueError(
            f"holds {f'a {right}' if right else 'an option'}, "
            f"{line.symbol[:60] or line.description[:60]}, with no {' or '.join(lacking)}; "
            "add that as a column, or give its OCC symbol"
        )
    quantity, value, multiplier = map(numbers.get, ("quantity", "value", "multiplier"))
    if quantity is None:
        raise ValueError(f"holds a {right} with no quantity; give the number of contracts")
    if min(strike or 0, multiplier or 0) < 0:
        raise ValueError("has a strike or a multiplier below 0; a short has a negative quantity")
    if value and quantity and line.price and not multiplier:
        size = abs(value / quantity / line.price)  # unless the value is in another currency
        multiplier = next((n for n in (1.0, 10.0, 100.0, 1000.0) if 0.6 < size / n < 1.7), None)
    if _ON_A_FUTURE.search(said):
        if not multiplier:
            raise ValueError(f"holds a {right} on a future, of unknown size; give its multiplier")
        symbol += "=F" * (symbol != line.symbol and symbol.isalpha())  # CL alone is a share
    volatility = numbers.get("implied_volatility") or None
    volatility = volatility and volatility / (100 if volatility > _MOST_AS_FRACTION else 1)
    if volatility and not LEAST_VOLATILITY <= volatility <= MOST_VOLATILITY:
        raise ValueError(f"has an implied volatility of {volatility:.2%}; write one such as 18%")
    return replace(
        line,
        symbol=symbol,
        type=LineType(right),
        quantity=quantity,
        multiplier=multiplier or None,
        price=line.price and abs(line.price),
        stated_value=value,
        strike=strike,
        expiry=expiry,
        implied_volatility=volatility,
    )

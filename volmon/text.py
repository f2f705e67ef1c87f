"""Numbers and names as people read them: percentages, simple returns and a true minus sign."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MINUS = "−"
NO_VALUE = "–"


def percent(fraction: float, decimals: int = 0) -> str:
    """A fraction as a percentage.

    >>> percent(0.274), percent(0.0123, 1)
    ('27%', '1.2%')
    """
    if not math.isfinite(fraction):
        return NO_VALUE
    return f"{fraction:z,.{decimals}%}".replace("-", MINUS)


def move(log_return: float, decimals: int = 1) -> str:
    """A log return as a signed simple return.

    >>> move(-0.0483), move(0.01), move(-0.00001)
    ('−4.7%', '+1.0%', '0.0%')
    """
    simple = math.expm1(log_return)
    sign = "+" if round(simple, decimals + 2) > 0 else ""
    return sign + percent(simple, decimals)


def loss(log_loss: float, decimals: int = 1) -> str:
    """A VaR or ES of log returns as a positive simple loss.

    >>> loss(0.1)
    '9.5%'
    """
    return percent(-math.expm1(-log_loss), decimals)


def money(amount: float) -> str:
    """Whole units of the exposure's currency."""
    return number(amount, 0)


def count(total: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> count(1, "bar"), count(1200, "bar"), count(2, "breach", "breaches")
    ('1 bar', '1,200 bars', '2 breaches')
    """
    return f"{total:,} {noun if total == 1 else plural or noun + 's'}"


def one_line(words: str) -> str:
    """Users' text with line breaks and control characters turned into single spaces."""
    return " ".join("".join(c if c.isprintable() else " " for c in words).split())


def number(value: float, decimals: int = 2) -> str:
    """A plain number.

    >>> number(-0.456)
    '−0.46'
    """
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def price(value: float) -> str:
    """A price, to seven digits or to the whole unit.

    >>> price(-37.63), price(119270.0), price(1192.7), price(1.4642)
    ('−37.63', '119,270', '1,192.70', '1.4642')
    >>> price(15_234_567.8)
    '15,234,568'
    """
    # Only a price too long to be real is left with an exponent.
    digits = f"{abs(value):,.0f}" if 1e6 <= abs(value) < 1e15 else f"{abs(value):,.7g}"
    cents = "0" if digits[-2:-1] == "." else ""
    return f"{MINUS if value < 0 else ''}{digits}{cents}"


def price_decimals(value: float) -> int:
    """How many decimals a column of such prices needs: more for a currency or a penny stock.

    >>> price_decimals(1192.7), price_decimals(1.4642)
    (2, 4)
    """
    return min(max(4 - math.floor(math.log10(abs(value) or 1)), 2), 12)


def signed(value: float, decimals: int = 4) -> str:
    """A difference, with its sign.

    >>> signed(0.01712), signed(-0.002)
    ('+0.0171', '−0.0020')
    """
    return f"{value:+,.{decimals}f}".replace("-", MINUS)


def p_value(probability: float) -> str:
    """Two decimals, or three near the usual thresholds.

    >>> p_value(0.32), p_value(0.0496), p_value(1e-9)
    ('0.32', '0.050', '<0.001')
    """
    return "<0.001" if probability < 0.001 else f"{probability:.{3 if probability < 0.1 else 2}f}"


def suggest(word: str, known: Iterable[str], *, most: int = 3, otherwise: str = "") -> str:
    """Name the nearest known words, in any case. When none is near, `otherwise` or else them all.

    >>> suggest("markts", ["markets", "lead"]), suggest("x", ["markets", "lead"])
    ('did you mean markets?', 'use markets, lead')
    """
    choices = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(word.lower(), choices, n=most):
        return did_you_mean(choices[near] for near in nearest)
    return otherwise or f"use {', '.join(choices.values())}"


def did_you_mean(names: Iterable[str]) -> str:
    return f"did you mean {' or '.join(names)}?"


def some(items: Sequence[str], most: int | None = 5, separator: str = ", ") -> str:
    """The first few of a list, in a line.

    >>> some("ABCD", most=2), some("AB", most=None)
    ('A, B and 2 more', 'A, B')
    """
    shown = items[:most]
    rest = len(items) - len(shown)
    return separator.join(shown) + (f" and {rest:,} more" if rest else "")

"""Made-up markets on three calendars and in three currencies, and one plain loop over them."""

import math
from datetime import date, timedelta
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import exchange_calendars
import numpy as np
import pandas as pd
import yaml

FIRST, LAST = date(2018, 6, 1), date(2020, 7, 31)
CRASH = date(2020, 3, 16)
FALSE_CLOSE = date(2020, 2, 27)  # of the euro

# Each one's calendar, currency, daily volatility, and loading on the common move.
MARKETS = {
    "US": ("XNYS", "USD", 0.010, 0.9),
    "TECH": ("XNYS", "USD", 0.016, 0.8),
    "FUTURE": ("XNYS", "USD", 0.011, 0.85),
    "YIELD": ("XNYS", None, 0.05, 0.4),
    "GERMAN": ("XETR", "EUR", 0.012, 0.6),
    "JAPAN": ("XTKS", "JPY", 0.013, 0.3),
    "COIN": ("24/7", "USD", 0.035, 0.2),
    "YOUNG": ("XNYS", "USD", 0.02, 0.5),
    "DELISTED": ("XNYS", "USD", 0.02, 0.5),
    "EURUSD": (None, None, 0.004, 0.1),
    "USDJPY": (None, None, 0.005, 0.3),
}
MULTIPLIER, DURATION = 50, 7
PAIRS = {"EUR": "EURUSD", "JPY": "USDJPY"}
SPANS = {"YOUNG": (date(2019, 10, 1), LAST), "DELISTED": (FIRST, date(2019, 11, 15))}


class Contract(NamedTuple):
    """The form of an option's line."""

    type: str
    strike: float
    expiry: date
    implied_volatility: float | None = None
    price: float | None = None

    def worth(self, spot, day, volatility=None):
        sign, years = 1 if self.type == "call" else -1, (self.expiry - day).days / 365
        if years <= 0:
            return max(sign * (spot - self.strike), 0)
        spread = (volatility or self.implied_volatility) * math.sqrt(years)
        upper, cdf = math.log(spot / self.strike) / spread + spread / 2, NormalDist().cdf
        return sign * (spot * cdf(sign * upper) - self.strike * cdf(sign * (upper - spread)))


@cache
def true_closes():
    """By symbol and then by date. Volatility clusters, and every market crashes once."""
    days = [FIRST + timedelta(each) for each in range((LAST - FIRST).days + 1)]
    generator = np.random.default_rng(7)
    since_crash = np.array([(day - CRASH).days for day in days])
    stress = 1 + 3 * np.exp(-np.abs(since_crash) / 12)
    common = generator.standard_t(6, len(days)) * 0.82
    common[since_crash == 0] = -2.8
    closes = {}
    for symbol, (calendar, _, volatility, loading) in MARKETS.items():
        own = generator.standard_t(6, len(days)) * 0.82 * math.sqrt(1 - loading**2)
        moves = volatility * (1 if calendar is None else stress) * (loading * common + own)
        if calendar != "24/7":
            moves *= np.is_busday(days)
        start = {"EURUSD": 1.15, "USDJPY": 110}.get(symbol, 100)
        levels = 5 + moves.cumsum() if symbol == "YIELD" else start * np.exp(moves.cumsum())
        first, last = SPANS.get(symbol, (FIRST, LAST))
        sessions = _sessions(calendar, days)
        closes[symbol] = {
            day: round(float(level), 6)
            for day, level in zip(days, levels, strict=True)
            if day in sessions and first <= day <= last
        }
    return closes


def _sessions(calendar, days):
    if calendar in (None, "24/7"):
        return {day for day in days if calendar or day.weekday() < 5}
    return set(exchange_calendars.get_calendar(calendar).sessions_in_range(FIRST, LAST).date)


def published_closes():
    """As a vendor has them, with one false close."""
    closes = {symbol: dict(each) for symbol, each in true_closes().items()}
    closes["EURUSD"][FALSE_CLOSE] *= 1.12
    return closes


def trusted_closes():
    closes = published_closes()
    del closes["EURUSD"][FALSE_CLOSE]
    return closes


def save_closes(folder, symbol, closes):
    lines = "".join(f"{day},{close}\n" for day, close in sorted(closes.items()))
    (folder / f"{symbol}.csv").write_text(f"date,close\n{lines}")


def market_settings(symbols=MARKETS):
    def settings(symbol):
        calendar, currency = MARKETS[symbol][:2]
        kind = "rate" if symbol == "YIELD" else "price"
        return {"symbol": symbol, "file": f"{symbol}.csv", "kind": kind} | {
            key: value
            for key, value in {"calendar": calendar, "currency": currency}.items()
            if value
        }

    return [settings(symbol) for symbol in symbols]


def save_world(folder, **settings):
    """Returns the config's path."""
    for symbol, closes in published_closes().items():
        save_closes(folder, symbol, closes)
    (folder / "config.yaml").write_text(yaml.safe_dump({"markets": market_settings(), **settings}))
    return folder / "config.yaml"


def as_frame(lines):
    """A line is a symbol, its form, and the amount: a "value", or else a quantity or a type's.

    A bond on the yield is in euros, and given by its value in dollars.
    """

    def row(symbol, form, amount):
        if isinstance(form, Contract):
            return form._asdict() | {"quantity": amount, "multiplier": MULTIPLIER}
        if form in ("value", "quantity"):
            return {form: amount}
        if symbol == "YIELD":
            return {"type": form, "value": amount, "duration": DURATION, "currency": "EUR"}
        return {"type": form, "quantity": amount, "multiplier": {"future": MULTIPLIER}.get(form)}

    return pd.DataFrame([{"symbol": line[0], **row(*line)} for line in lines])


def close_on(closes, symbol, day):
    earlier = [each for each in closes[symbol] if each <= day]
    return closes[symbol][max(earlier) if earlier else min(closes[symbol])]


def in_dollars(closes, symbol, day):
    currency = MARKETS[symbol][1] if symbol in MARKETS else symbol
    price = close_on(closes, symbol, day) if symbol in MARKETS else 1.0
    if currency == "EUR":
        return price * close_on(closes, "EURUSD", day)
    return price / close_on(closes, "USDJPY", day) if currency == "JPY" else price


def plain_pnl(lines, closes, since, day):
    """In dollars, of lines that are put on at the close of `since` and left alone until `day`."""
    total = 0.0
    for symbol, form, amount in lines:
        before, after = (in_dollars(closes, symbol, each) for each in (since, day))
        if symbol == "YIELD" and form == "bond":
            euro = in_dollars(closes, "EUR", day) / in_dollars(closes, "EUR", since)
            total += amount * ((1 - DURATION * (after - before) / 100) * euro - 1)
        elif symbol == "YIELD":
            total -= amount * 100 * (after - before)
        elif form == "future":
            growth = close_on(closes, symbol, day) / close_on(closes, symbol, since)
            total += amount * MULTIPLIER * before * (growth - 1)
        elif form == "bond":
            total += amount / 100 * (after - before)
        elif form in ("quantity", "cash", "forward"):
            total += amount * (after - before)
        else:
            total += amount * (after / before - 1)
    return total


def plain_days(lines, closes, last):
    """The book's business days."""
    symbols = {PAIRS.get(symbol, symbol) for symbol, _, _ in lines} - {"USD"}
    days = {day for symbol in symbols for day in closes[symbol] if day <= last}
    return sorted(day for day in days if day.weekday() < 5 or symbols == {"COIN"})

"""The currency that a market is quoted in, and the currency pairs that convert it."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from volmon.market.identity import describe_market
from volmon.market.symbols import key_of

DOLLAR = "USD"
DOLLARS = {DOLLAR, "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"}  # all written as $

_BY_EXCHANGE = {
    code: currency
    for currency, codes in {
        "USD": "XNYS",
        "CAD": "XTSE",
        "MXN": "XMEX",
        "BRL": "BVMF",
        "GBp": "XLON",
        "EUR": "XETR XFRA XPAR XAMS XBRU XLIS XDUB XMAD XMIL XWBO XHEL",
        "CHF": "XSWX",
        "SEK": "XSTO",
        "DKK": "XCSE",
        "NOK": "XOSL",
        "PLN": "XWAR",
        "TRY": "XIST",
        "ILA": "XTAE",
        "ZAc": "XJSE",
        "JPY": "XTKS",
        "HKD": "XHKG",
        "CNY": "XSHG",
        "KRW": "XKRX",
        "TWD": "XTAI",
        "SGD": "XSES",
        "MYR": "XKLS",
        "IDR": "XIDX",
        "THB": "XBKK",
        "INR": "XBOM",
        "AUD": "XASX",
        "NZD": "XNZE",
    }.items()
    for code in codes.split()
}
# Prices in hundredths. Only its last letter's case tells pence from pounds.
_CENTS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS", "USX": "USD"}
_CURRENCIES = {*_BY_EXCHANGE.values(), *_CENTS.values(), "CNH", "CZK", "HUF", "RUB"} - {*_CENTS}
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "US$": "USD", "C$": "CAD", "A$": "AUD"}

_YAHOO_PAIR = re.compile(r"([A-Z]{3})?([A-Z]{3})=X")
_LABELLED_PAIR = re.compile(r"([A-Z]{3})[/_ -]?([A-Z]{3})")
_COIN = re.compile(r"[A-Z0-9]+-([A-Z]{3})T?")


def currency_code(typed: str) -> str:
    """A code in its usual spelling. Raises ValueError.

    >>> currency_code("eur"), currency_code("GBp"), currency_code("gbp")
    ('EUR', 'GBp', 'GBP')
    """
    if not re.fullmatch("[A-Za-z]{3}", typed):
        raise ValueError(f"must be a code such as USD, EUR or GBp for pence, got {typed[:20]!r}")
    return typed if typed in _CENTS else typed.upper()


CurrencyCode = Annotated[str, AfterValidator(currency_code)]


def is_currency(code: str) -> bool:
    return code in _CURRENCIES


def currency_in(text: str) -> str | None:
    """The first that the text names, by code or sign. A bare $ could be any dollar, and stays.

    >>> [currency_in(text) for text in ("value_usd", "-€5", "C$5", "Value ($)", "5")]
    ['USD', 'EUR', 'CAD', '$', None]
    """
    words = re.findall(r"[A-Z]{0,2}\$|[€£₹₩]|[A-Z]+", text[:200].upper())
    named = [_SIGNS.get(word, word) for word in words]
    return next(filter(is_currency, named), "$" if "$" in text else None)


class Quote(NamedTuple):
    currency: str
    unit: float
    """What a price of 1 is worth in the currency."""


def read_quote(code: str) -> Quote:
    """
    >>> read_quote("GBp"), read_quote("GBP")
    (Quote(currency='GBP', unit=0.01), Quote(currency='GBP', unit=1.0))
    """
    return Quote(_CENTS[code], 0.01) if code in _CENTS else Quote(code, 1.0)


class Pair(NamedTuple):
    """Its price is the value of one `base` in `quote`."""

    base: str
    quote: str

    @property
    def yahoo_symbol(self) -> str:
        return f"{self.base}{self.quote}=X"


def pair_of(label: str) -> Pair | None:
    """The pair that a Yahoo symbol or a file's name stands for.

    >>> pair_of("JPY=X"), pair_of("eur_usd"), pair_of("nasdaq")
    (Pair(base='USD', quote='JPY'), Pair(base='EUR', quote='USD'), None)
    """
    if yahoo := _YAHOO_PAIR.fullmatch(key_of(label)):
        return Pair(yahoo[1] or DOLLAR, yahoo[2])
    labelled = _LABELLED_PAIR.fullmatch(key_of(label))
    return Pair(*labelled.groups()) if labelled and {*labelled.groups()} <= _CURRENCIES else None


def currency_of(symbol: str, *, is_label: bool) -> str | None:
    """The code that a symbol's prices are in, if the symbol tells.

    A file's label, such as DAX or SAP, could be any listing. It counts only where it is spelt as
    nothing but a Yahoo symbol could be.

    >>> [currency_of(symbol, is_label=True) for symbol in ("^FTSE", "VOD.L", "SAP")]
    ['GBP', 'GBp', None]
    """
    code = key_of(symbol)
    if pair := pair_of(code):
        return pair.quote
    if (coin := _COIN.fullmatch(code)) and coin[1] in _CURRENCIES:
        return coin[1]
    if code.endswith("=F"):
        return DOLLAR
    exchange = describe_market(symbol, from_file=is_label and "." not in symbol).calendar
    currency = _BY_EXCHANGE.get(exchange or "")
    return read_quote(currency).currency if currency and code.startswith("^") else currency

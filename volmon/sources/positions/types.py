"""What a line holds, from the words that brokers use for it."""

import re
from functools import lru_cache
from typing import NamedTuple

from volmon.market.currencies import currency_in, is_currency
from volmon.sources.positions.dates import dates_in
from volmon.sources.positions.headings import words_of

# The first that fits wins, so a bond fund is a share, and an option on a future an option.
_WORDS = {
    "money": r"money (market|fund)|mmf|mmkt|cash equivalent|sweep",
    "share": r"etf|etp|etn|etc|fund|fonds",
    "option": r"option|opt|fop|call|put|opt(idx|stk)",
    "other": r"swap|swaption|cds|irs|trs|warrant|war|repo|structured|derivative",
    "future": r"future|fut|fut(idx|stk)",
    "forward": r"forward|fwd|ndf",
    "cash": r"cash|currency|currencies|deposit|forex|fx",
    "bond": r"bond|bill|note|gilt|treasury|treasuries|govt|corp|muni|cd|anleihe",
    "debt": r"fixed (income|interest)|debt|credit",
    "stock": r"share|stock|stk|equity|equities|common|cs|preferred|adr|gdr|reit|index|aktien?|trust"
    r"|crypto\w*|coin|commodity|commodities|cfd|rate|yield|long|short|buy|sell",
    "account": r"margin|financing",
}
_PATTERNS = {kind: re.compile(rf"\b({words})s?\b") for kind, words in _WORDS.items()}
_CASH = re.compile(
    r"((total|net|free|core|settled|available|uninvested|other|futures|us dollar) )*cash"
    r"( (and|cash|other|investments?|equivalents?|balances?|money|market|funds?|sweep|vehicle"
    r"|collateral|account|position|at|bank|ftx|[a-z]{3}))*|[a-z]{3} cash|pending( activity)?"
    r"|us dollars?|(margin|bank|account) (balance|loan|deposit)|net other assets|bargeld|liquidites"
)
_MONEY_FUND = re.compile(r"[A-Z]{3}XX\**|(CORE|FCASH)\*\*")  # as Nasdaq lists them; sweeps
_OPTION_SYMBOL = re.compile(
    r"(O:|[-+.])?[A-Z][A-Z0-9./]{0,6}[ _]*\d{6} ?[CP] ?\d[\d.]*|.+\d (C|P|CE|PE|CALL|PUT|Call|Put)"
    r"|[A-Z]+\d\d[A-Z0-9]{3}\d+[CP]E|\S+ .*\b[CP]\d[\d.]*( \w+)?"
)
_RIGHT = re.compile(r"\b(call|put)\b|\d [cp]$", re.IGNORECASE)
_NO_OPTION = re.compile(r"\b(etf|fund|covered)\b|%", re.IGNORECASE)


class Clues(NamedTuple):
    symbol: str
    description: str
    said: str  # the kind that its columns or section name
    is_priced: bool  # its numbers show that a unit is worth something other than 1
    is_at_par: bool  # they show that a unit is worth 1
    has_value: bool


@lru_cache(maxsize=1024)
def kind_named(text: str) -> str:
    """
    >>> [kind_named(text) for text in ("Bond ETF", "Equity and Index Options", "FUT", "Growth")]
    ['share', 'option', 'future', '']
    """
    words = " ".join(words_of(text))
    kind = next((kind for kind, pattern in _PATTERNS.items() if pattern.search(words)), "")
    return "share" if kind == "stock" else kind


def is_section(text: str) -> bool:
    """A title such as Equities or Short positions, which no ticker could be."""
    words = words_of(text)
    is_plural = len(words) in (2, 3) or text.lower().endswith("s")
    return is_plural and len(text) > 4 and not re.search(r"[\d./]", text) and bool(kind_named(text))


def is_option(symbol: str, description: str, said: str) -> bool:
    if said == "option" or _OPTION_SYMBOL.fullmatch(symbol[:80]):
        return True
    named = (text for text in (symbol, description) if _RIGHT.search(text[:200]))
    return said != "bond" and any(
        not _NO_OPTION.search(text) and (dates_in(text) or re.search(r"\d|^(CALL|PUT) ", text))
        for text in named
    )


def is_cash(clues: Clues, said_cash_is_sure: bool | None) -> bool:
    """`said_cash_is_sure` is false where the type is the account's, and None if it may be.

    Raises ValueError for a line that could be either.
    """
    symbol, description, said, is_priced, is_at_par, has_value = clues
    described = " ".join(words_of(description))
    if said in ("future", "forward"):
        return False
    if said == "money" or _MONEY_FUND.fullmatch(symbol) or "money market" in described:
        is_dollar_fund = _MONEY_FUND.fullmatch(symbol) or has_value
        return (
            is_at_par or (said == "money" and has_value) or bool(is_dollar_fund and not is_priced)
        )
    if said in ("share", "bond"):
        return False
    is_described = bool(_CASH.fullmatch(described))
    if is_currency(symbol):
        if symbol == "NOK" and not (said or is_priced or is_at_par or is_described):
            raise ValueError("has NOK, a currency and a ticker; give it the type cash or share")
        return (said == "cash" and said_cash_is_sure is not False) or is_described or not is_priced
    if _CASH.fullmatch(" ".join(words_of(symbol))) or (is_described and not symbol):
        return not is_priced or symbol != "CASH" or (said == "cash" and bool(said_cash_is_sure))
    if is_priced or said != "cash":
        return is_described and not is_priced
    if is_at_par or is_described or not re.fullmatch(r"[A-Z0-9.^=/-]+", symbol):
        return True
    if said_cash_is_sure is None:
        raise ValueError(
            f"calls {symbol[:40]} cash, which may be the account's type; give it the type share, "
            "or its currency as its symbol"
        )
    return said_cash_is_sure


def cash_currency(symbol: str, description: str) -> str | None:
    """
    >>> cash_currency("Cash (EUR)", ""), cash_currency("", "GBP CASH"), cash_currency("$CASH", "")
    ('EUR', 'GBP', None)
    """
    named = (currency_in(text.replace("$", "")) for text in (symbol, description))
    return next(filter(None, named), None)

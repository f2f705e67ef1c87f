"""From positions as they are stated to a portfolio: each line's market, currency and amount."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from volmon import text
from volmon.errors import InputError
from volmon.market.currencies import DOLLAR, DOLLARS, Pair, currency_of, pair_of, read_quote
from volmon.market.kinds import SeriesKind
from volmon.market.symbols import BySymbol
from volmon.market.volatility_indices import OPTION_ROOTS, indices_among, volatility_index_of
from volmon.portfolios.crosscheck import how_to_map
from volmon.portfolios.positions import LineType, Portfolio, Position
from volmon.sources.markets import Markets
from volmon.sources.options import FILE_SUFFIXES, option
from volmon.sources.portfolios import Statement
from volmon.sources.samples import is_sample
from volmon.sources.settings import MarketSettings

_SHARE_CLASS = re.compile(r"([A-Za-z]{1,5})[-./ ]([A-Ca-c])")
_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d")


def with_markets(statement: Statement, markets: Markets) -> Statement:
    """With each line but cash and forwards under its market's symbol. Raises InputError."""
    watched, mapped = BySymbol({each.symbol: each for each in markets}), BySymbol(statement.symbols)

    def sought(line: Position) -> Position:
        names = (line.isin, line.symbol, line.description)
        symbol = next((mapped[name] for name in names if name in mapped), line.symbol)
        if line.is_option and symbol not in watched:
            symbol = OPTION_ROOTS.get(symbol.upper(), symbol)
        if symbol not in watched and (share := _SHARE_CLASS.fullmatch(symbol)):
            spellings = [mark.join(share.groups()) for mark in "-./ "]
            symbol = next((each for each in spellings if each in watched), spellings[0])
        if symbol not in watched and _ISIN.fullmatch(symbol):
            raise InputError(f"{line.place}: {symbol} may trade anywhere; {how_to_map(symbol)}")
        if line.type is not LineType.BOND or not line.duration:
            return replace(line, symbol=symbol)
        # Such a bond may name a yield, and a file that is not watched is taken for one.
        is_yield = symbol not in watched and symbol.endswith(FILE_SUFFIXES) and not line.price
        return Position(symbol, is_dv01=is_yield, place=line.place)

    lines = tuple(sought(line) for line in statement.positions if not line.is_currency)
    named = iter(markets.name(replace(statement, positions=lines)).positions)
    positions = (
        line if line.is_currency else replace(line, symbol=next(named).symbol)
        for line in statement.positions
    )
    return replace(statement, positions=tuple(positions))


def with_currencies(
    statement: Statement, markets: Markets, quoted: Mapping[str, str | None]
) -> Portfolio:
    """The portfolio, with a rate for each currency that needs one. Raises InputError.

    `quoted` is what each market's feed calls its currency.
    """
    by_market: dict[str, list[Position]] = {}
    for line in statement.positions:
        if not line.is_currency:
            by_market.setdefault(line.symbol, []).append(line)
    codes = {s: _code(markets[s], each, quoted.get(s)) for s, each in by_market.items()}
    pairs = {symbol for symbol in codes if _is_pair(markets[symbol])}
    rates = {symbol for symbol in codes if markets[symbol].market.kind.is_additive}
    lines = [
        line if line.is_currency else replace(line, currency=codes[line.symbol])
        for line in statement.positions
    ]
    home = _home(statement, [line for line in lines if line.symbol not in pairs])
    lines = [
        _settled(line, statement, home, line.symbol in pairs, line.symbol in rates)
        for line in lines
    ]

    lines = [_sized(line, markets[line.symbol]) if line.is_option else line for line in lines]

    at_risk = [line for line in lines if line.quantity or (line.value and not line.hedged)]
    needs = [(_major(line.currency), line) for line in at_risk]
    needs += [
        (line.value_currency, line) for line in lines if line.value or line.is_priced_by_value
    ]
    is_online = any(not (markets[s].is_table or is_sample(s)) for s in codes) or not codes
    conversions = {}
    for foreign, line in needs:
        if foreign and home and foreign != home and foreign not in conversions:
            own = [s for s, code in codes.items() if _major(code) == foreign]
            may_add = (
                any(not (markets[s].is_table or is_sample(s)) for s in own) if own else is_online
            )
            conversions[foreign] = markets.convert(foreign, home, may_add=may_add)
            if not conversions[foreign]:
                raise InputError(_no_rate(line, foreign, home))
    held = {_major(line.currency) for line in at_risk if line.symbol not in pairs} | {home}
    unknown = next((n for n in at_risk if not (n.currency or n.symbol in rates)), None)
    if unknown and len(several := sorted(filter(None, held))) > 1:
        raise InputError(
            f"{unknown.place}: {unknown.symbol} could be in {' or '.join(several)}; give its "
            "currency in the positions, or under its market in the config"
        )
    return Portfolio(
        statement.name,
        home,
        tuple(lines),
        conversions,
        statement.nav,
        statement.days,
        _indices({line.symbol for line in lines if line.is_option}, markets),
    )


def _indices(underlyings: set[str], markets: Markets) -> dict[str, str]:
    watched = indices_among(each.market for each in markets) if underlyings else []
    found = {s: volatility_index_of(markets[s].market, watched) for s in sorted(underlyings)}
    return {symbol: index for symbol, index in found.items() if index}


def _sized(line: Position, settings: MarketSettings) -> Position:
    """An option. Only on American shares, funds and indices is every contract for 100."""
    if settings.market.kind is not SeriesKind.PRICE:
        raise InputError(
            f"{line.place}: an option on {line.symbol} is priced from a future, and not from the "
            "index or the yield; give that future's prices as its symbol"
        )
    is_usual = line.currency in (None, DOLLAR) and not re.search("=[FX]$|-USD$", line.symbol)
    if not (line.multiplier or is_usual):
        raise InputError(f"{line.place}: an option on {line.symbol} needs its multiplier; add it")
    expiry, calendar = line.expiry, settings.market.trading_calendar
    if expiry and calendar:  # one dated on a Saturday or a holiday last trades before it
        expiry = max(calendar.session_days(expiry - timedelta(7), expiry).tolist(), default=expiry)
    return replace(line, multiplier=line.multiplier or 100.0, expiry=expiry)


def _major(code: str | None) -> str | None:
    return code and read_quote(code).currency


def _is_pair(settings: MarketSettings) -> bool:
    return bool(pair_of(settings.symbol) or pair_of(settings.name or ""))


def _home(statement: Statement, lines: Sequence[Position]) -> str | None:
    """Unless given: that of all the values, or of all the positions, or else the dollar."""
    valued = {line.value_currency for line in lines} - {None, "local"}
    if statement.currency or (len(valued) == 1 and valued != {"$"}):
        return _major(statement.currency or valued.pop())
    shared = {_major(line.currency) for line in lines if line.currency or not line.is_currency}
    return shared.pop() if len(shared) == 1 and (not valued or shared <= DOLLARS) else DOLLAR


def _settled(
    line: Position, statement: Statement, home: str | None, is_pair: bool, is_rate: bool
) -> Position:
    own = _major(line.currency)
    dollar = next(code for code in (home, own, DOLLAR) if code in DOLLARS)
    valued_in = {"$": dollar, "local": own}.get(line.value_currency or "", line.value_currency)
    line = replace(line, value_currency=valued_in)
    if line.weight is not None:
        if not statement.nav:
            raise InputError(f"{line.place}: a weight needs the NAV; give it with {option('nav')}")
        line = replace(line, value=line.weight * statement.nav, value_currency=None)
    if line.is_currency:
        if (pair := pair_of(line.symbol)) and pair.quote != home:
            raise InputError(
                f"{line.place}: a forward is against the portfolio's currency, {home}; give "
                f"{pair.base} and {pair.quote} a line each"
            )
        code = line.currency or valued_in or home
        is_unsure = line.value and not (valued_in or line.weight) and code != home
        if is_unsure and any(each.stated_value for each in statement.positions):
            raise InputError(
                f"{line.place}: its value could be in {code} or {home}; give it as a quantity"
            )
        return replace(line, symbol=_major(code) or line.symbol, currency=code)
    is_bond = line.type is LineType.BOND and not line.is_dv01
    if is_rate and is_bond and not line.duration:
        raise InputError(f"{line.place}: {line.symbol} is a yield; give the bond's duration")
    # No principal is put up for a currency to move.
    has_no_principal = is_pair or line.type is LineType.FUTURE or (is_rate and not is_bond)
    return replace(line, hedged=line.hedged or has_no_principal)


def _code(settings: MarketSettings, lines: Sequence[Position], quoted: str | None) -> str | None:
    """The code that a market's prices are in: the config's, the feed's, the lines', or a guess."""
    stated = [line for line in lines if line.currency]
    if other := next((line for line in stated if line.currency != stated[0].currency), None):
        raise InputError(
            f"{other.place}: {other.symbol} is in {other.currency} here, and in "
            f"{stated[0].currency} above; make them agree"
        )
    is_path = settings.file and settings.symbol.endswith(settings.file.name)
    label = settings.file.stem if settings.file and is_path else settings.symbol
    known, guess = settings.currency or quoted, currency_of(label, is_label=settings.is_table)
    if not stated or not (code := stated[0].currency):
        return known or guess
    if settings.market.kind.is_additive:  # whose numbers are in no currency
        return code
    # A book may well say GBP of a share whose price is in pence.
    if known and code != _major(known) and read_quote(code) != read_quote(known):
        line = stated[0]
        price = f"the price {text.price(line.price)} and " if line.price else ""
        raise InputError(
            f"{line.place}: {price}the currency {code} cannot be {line.symbol}'s, which is quoted "
            f"in {known}; mend the currency, or {how_to_map(line.symbol)}"
        )
    return known or code


def _no_rate(position: Position, foreign: str, home: str) -> str:
    is_converted = position.is_currency or position.value_currency == foreign
    other = "give its value" if position.quantity else "mark the position hedged"
    return (
        f"{position.place}: {position.symbol} is in {foreign} and the portfolio in {home}, but no "
        f"market gives that rate; add {Pair(foreign, home).yahoo_symbol} to the config's markets, "
        f"from Yahoo or a file{'' if is_converted else f', or {other}'}"
    )


def benchmark_of(statement: Statement, currency: str | None) -> Statement:
    """One line of the market that it names, in the portfolio's currency."""
    assert statement.questions.benchmark
    line = Position(statement.questions.benchmark, 1.0, place=f"{statement.name}: the benchmark")
    return Statement(statement.name, currency, (line,), statement.label, statement.folder)

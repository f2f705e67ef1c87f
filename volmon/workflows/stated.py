"""The config's portfolios as they are stated, and the markets that they add to it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from volmon.config import Config
from volmon.errors import InputError
from volmon.portfolios.positions import Portfolio
from volmon.sources.markets import Markets
from volmon.sources.portfolios import Statement
from volmon.sources.settling import benchmark_of, with_currencies, with_markets
from volmon.store.origins import Origin
from volmon.store.state import Store, open_snapshot

Quoted = Callable[[Iterable[str]], Mapping[str, str | None]]  # each market's feed's currency


class Read(NamedTuple):
    statement: Statement | None
    portfolio: Portfolio | InputError
    benchmark: Portfolio | InputError | None = None


def markets_of(config: Config, origins: Mapping[str, Origin]) -> Markets:
    known = {each.symbol: each.origin for each in origins.values() if each.origin}
    names = [each.name for each in config.portfolios]
    return Markets(config.markets, names, known, config.state_dir)


def read_portfolios(config: Config, markets: Markets, quoted: Quoted) -> dict[str, Read]:
    """Which rates are needed depends on what the feeds say of the positions' markets."""
    stated: dict[str, Statement | InputError] = {}
    for settings in config.portfolios:
        try:
            stated[settings.name] = with_markets(settings.read(), markets)
        except InputError as error:
            stated[settings.name] = error
    currencies = quoted([each.symbol for each in markets])

    def whole(statement: Statement | InputError) -> Read:
        if isinstance(statement, InputError):
            return Read(None, statement)
        try:
            portfolio = with_currencies(statement, markets, currencies)
        except InputError as error:
            return Read(statement, error)
        return Read(statement, portfolio, settled_benchmark(statement, portfolio, markets, quoted))

    return {name: whole(statement) for name, statement in stated.items()}


def settled(statement: Statement, markets: Markets, quoted: Quoted) -> Portfolio:
    statement = with_markets(statement, markets)
    symbols = (line.symbol for line in statement.positions if not line.is_currency)
    return with_currencies(statement, markets, quoted(symbols))


def settled_benchmark(
    statement: Statement, portfolio: Portfolio, markets: Markets, quoted: Quoted
) -> Portfolio | InputError | None:
    if not statement.questions.benchmark:
        return None
    try:
        benchmark = settled(benchmark_of(statement, portfolio.currency), markets, quoted)
    except InputError as error:
        return error
    (line,) = benchmark.positions
    is_rate = markets[line.symbol].market.kind.is_additive
    return InputError(f"{line.place} is a rate; name an index or a fund") if is_rate else benchmark


def with_added_markets(config: Config, store: Store | None = None) -> Config:
    """With the markets that positions and their currencies add, as if they were listed."""

    def quoted(symbols: Iterable[str]) -> dict[str, str | None]:
        return (
            {symbol: store.markets.record(symbol).currency for symbol in symbols} if store else {}
        )

    if config.portfolios and store is None:
        with open_snapshot(config.state_dir) as store:
            return with_added_markets(config, store)
    markets = markets_of(config, store.origins.load() if store else {})
    read_portfolios(config, markets, quoted)
    return config.model_copy(update={"markets": tuple(markets)})


def portfolios_without(config: Config, symbols: Collection[str]) -> Config:
    """Without the portfolios that need any of these markets."""
    read = read_portfolios(config, Markets(config.markets), lambda _: {})
    kept = [
        settings
        for settings, (_, portfolio, _) in zip(config.portfolios, read.values(), strict=True)
        if isinstance(portfolio, InputError) or not {*portfolio.symbols} & {*symbols}
    ]
    return config.model_copy(update={"portfolios": tuple(kept)})

"""One portfolio in one run: its risk now, and what that adds to its track record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.portfolios.book import Book, first_models, last_whole_day
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import Portfolio
from volmon.portfolios.record import (
    Holdings,
    JudgedDay,
    StandingForecast,
    as_recorded,
    judge_days,
)
from volmon.portfolios.recorded import Forecast, RecordedAnalysis
from volmon.risk.instruments import sensitivities_of
from volmon.sources.settings import MarketSettings
from volmon.store.portfolios import Keys
from volmon.store.state import Store


@dataclass(frozen=True)
class Entry:
    """What one run adds to one portfolio's record."""

    name: str
    days: Sequence[JudgedDay]
    standing: StandingForecast | None
    markets: Sequence[Keys]

    def save(self, store: Store) -> None:
        store.portfolios.save_days(self.name, self.days)
        if self.standing:
            store.portfolios.save_standing(self.name, self.standing, self.markets)


def review(
    portfolio: Portfolio,
    factors: Mapping[str, Factor],
    settings: Sequence[MarketSettings],
    once_held: Callable[[str, Keys | None], Factor | None],
    store: Store,
    moment: Moment,
    shocks_per_year: float,
) -> tuple[Book, Entry]:
    """Raises InputError."""
    record = store.portfolios.record(portfolio.name)
    standing, keys = record.standing, store.portfolios.markets_of_standing(portfolio.name)
    earlier = {each for day in record.days for each in day.holdings}
    last = sensitivities_of(each.instrument for each in (standing.holdings if standing else ()))
    gone = {*last, *sensitivities_of(each.instrument for each in earlier)} - factors.keys()
    found = {symbol: once_held(symbol, keys.get(symbol)) for symbol in gone}
    whole = {symbol: factor for symbol, factor in found.items() if factor} | dict(factors)
    through = last_whole_day([whole[symbol] for symbol in whole.keys() & {*factors, *last}])
    through = max(through, standing.day if standing else date.min)  # a judged day stays whole
    known = {symbol: factor.through(through) for symbol, factor in whole.items()}
    todays, first = first_models(portfolio, known, shocks_per_year)

    @lru_cache(maxsize=2)
    def as_held(holdings: Holdings) -> RiskModel | None:
        with suppress(InputError, KeyError):
            return RiskModel.of(holdings, known, shocks_per_year)
        return None

    days = judge_days(record, first, as_held)
    todays = todays.with_rows([each.day for each in days[-1:] if each.day <= through])
    day = todays.panel.last_day
    held = next((as_held(each.holdings) for each in days[-1:] if each.day == day), None) or first
    analysis = RecordedAnalysis.of(todays, as_recorded(days, todays, held), is_watched=True)
    book = Book(portfolio, known, todays, held.with_rows([day]), analysis, has_traded=True)

    fresh = StandingForecast(day, todays.holdings, Forecast.of(todays).value_at_risk_99)
    is_in_time = standing is None or day > standing.day or not _has_begun(book, whole, moment)
    return book, Entry(
        portfolio.name,
        [each for each in days if each not in record.days],
        fresh if is_in_time else None,
        [_keys(each) for each in settings],
    )


def _has_begun(book: Book, whole: Mapping[str, Factor], moment: Moment) -> bool:
    """Whether the next day is under way, so that new positions are too late for it."""
    return any(
        factor.days[-1] > book.day
        or (
            factor.market.calendar
            and factor.calendar.opens_at(factor.calendar.next_session(book.day)) < moment.seen_at
        )
        for factor in (whole[each.symbols[0]] for each in book.model.positions if each.value)
    )


def _keys(settings: MarketSettings) -> Keys:
    keys = settings.model_dump(mode="json", exclude_unset=True, exclude={"fallback", "url"})
    return keys | ({"url": "${NOT_STORED}"} if settings.url else {})

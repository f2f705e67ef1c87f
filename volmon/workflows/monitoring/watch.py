"""One watched market through a run: its settings, what the store knows, and its bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import pandas as pd

from volmon.config import Config
from volmon.errors import InputError, VolmonError
from volmon.market.calendars import weekday_calendar
from volmon.market.identity import Market
from volmon.market.timetable import Moment, Timetable
from volmon.prices.bars import CheckedBars, last_finished_day
from volmon.prices.checks.check import check_bars
from volmon.prices.ledger.provenance import Provenance
from volmon.prices.ledger.revisions import Use, ignoring, priced, splits_in
from volmon.prices.ledger.stored import StoredSeries
from volmon.sources.choosing import Sources
from volmon.sources.settings import MarketSettings, SourceSettings
from volmon.sources.source import SourceProfile
from volmon.store.markets import MarketRecord
from volmon.store.prices import MarketPrices
from volmon.store.state import Store

# No exchange's date is further ahead of UTC.
_EARLIEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True, eq=False)
class Watch:
    settings: MarketSettings
    market: Market
    record: MarketRecord
    stored: pd.DataFrame  # the series before this run
    prices: MarketPrices  # and after its fetch
    delay: timedelta
    moment: Moment
    all_sources: Sequence[SourceSettings]  # those of every market, fallbacks too
    unfinished: pd.DataFrame | None = None  # today's bar so far: never stored or learned from
    reading_note: str = ""
    pause_note: str = ""  # why its source was not asked
    error: VolmonError | None = None  # its first source's, in this run
    is_a_holding: bool = False  # so that it needs a risk, even without a forecast
    history_from: date | None = None  # earlier bars are left out

    @property
    def timetable(self) -> Timetable:
        return timetable_of(self.market, self.record, self.delay)

    @cached_property
    def series(self) -> StoredSeries:
        return stored_series(self.settings, self.prices)

    @cached_property
    def bars(self) -> pd.DataFrame:
        """Those to analyse, up to the last close."""
        bars = ignoring(self.prices.bars, self.settings.ignore)
        bars = bars.loc[pd.Timestamp(self.history_from) :] if self.history_from else bars
        days = priced(bars).index
        is_fallback = bool(priced(bars)["from_fallback"].tail(1).any())
        through = self.finished_through(is_fallback=is_fallback)
        # A bar that cannot be finished yet was stored by a fast clock. Several mean a slow one now.
        if (days > pd.Timestamp(through)).sum() == 1:
            days = days[:-1]
        return bars.loc[days[0] : days[-1]] if len(days) else bars[:0]

    @property
    def has_new_bars(self) -> bool:
        return self.prices.bars is not self.stored

    @property
    def is_owed_a_bar(self) -> bool:
        """Whether the first source has yet to give a new close for the latest day that is due."""
        firm = self.series.firm
        return firm.empty or firm.index[-1].date() < self.timetable.due_day(self.moment)

    @property
    def provenance(self) -> Provenance:
        first, days = self.prices.first, pd.DatetimeIndex(self.bars.index)
        return Provenance(
            first.label,
            self.prices.fallback.label,
            frozenset(days[self.bars["from_fallback"].notna()].date),
            days[-1].date() if len(days) else None,
            first.hold,
            first.failure,
            first.down_since_at,
        )

    def finished_through(self, *, is_fallback: bool) -> date:
        """The latest day for which one of its sources can have a finished bar."""
        source: SourceSettings = (is_fallback and self.settings.fallback) or self.settings
        now, calendar = self.moment.now, self.timetable.calendar
        if profile_of(source).rows_are_final and not self.market.hours:
            # Nothing says when this market closes, so whoever wrote the row is trusted.
            day = (now + _EARLIEST_ZONE).date()
        else:
            minutes = source.delay_minutes
            delay = self.delay if minutes is None else timedelta(minutes=minutes)
            day = last_finished_day(calendar, now, delay)
        return min(day, self.moment.as_of or day)

    def sharers_of(self, source: SourceSettings) -> int:
        """How many sources use the same key as this one, itself included."""
        return max(sum(map(source.shares_a_key_with, self.all_sources)), 1) if source.url else 1

    def checked(self, bars: pd.DataFrame) -> CheckedBars:
        splits = splits_in(bars) | self.settings.known_splits
        calendar, is_stated = self.market.trading_calendar, self.settings.kind is not None
        kind, later = self.market.kind, self.prices.bars.loc[bars.index[-1] + timedelta(days=1) :]
        return check_bars(bars, calendar, kind, splits, is_kind_stated=is_stated, later=later)

    def failed(self, reason: str) -> Self:
        """Back on its stored bars."""
        held = tuple(each for each in self.prices.unsaved if each.use is Use.HELD)
        prices = replace(self.prices, bars=self.stored, unsaved=held)
        record = replace(self.record, failure=reason)
        return replace(self, prices=prices, unfinished=None, record=record)


def profile_of(source: SourceSettings) -> SourceProfile:
    return Sources()(source).profile


def stored_series(settings: MarketSettings, prices: MarketPrices) -> StoredSeries:
    market = settings.market
    return StoredSeries(
        prices.bars,
        market.kind,
        market.trading_calendar,
        settings.ignore,
        list(settings.known_splits),
        prices.undone,
    )


def load_watches(
    config: Config,
    markets: Sequence[MarketSettings],
    store: Store,
    moment: Moment,
    stored_as: Mapping[str, str] = {},
) -> list[Watch]:
    every = {market.symbol: market for market in (*config.markets, *markets)}.values()
    sources = [each for market in every for each in (market, market.fallback) if each]
    watches = [
        Watch(
            settings,
            settings.market,
            record := store.markets.record(stored_as.get(settings.symbol, settings.symbol)),
            (prices := store.prices.load(record.symbol)).bars,
            prices,
            config.delay_of(settings),
            moment,
            sources,
        )
        for settings in markets
    ]
    judged = [watch.record.judged_through for watch in watches if watch.record.judged_through]
    if moment.as_of and judged and moment.as_of < max(judged):
        raise InputError(
            f"--as-of {moment.as_of} is before {max(judged)}, which this state has already judged; "
            "use `volmon replay`, or another state_dir"
        )
    return watches


def timetable_of(market: Market, record: MarketRecord, delay: timedelta) -> Timetable:
    if calendar := market.trading_calendar:
        return Timetable(calendar, knows_holidays=True, delay=delay)
    return Timetable(weekday_calendar(record.time_zone or "UTC"), knows_holidays=False, delay=delay)

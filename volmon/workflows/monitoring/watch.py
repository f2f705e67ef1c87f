"""One watched market through a run: its settings, what the store knows, and its bars."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import pandas as pd

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.calendars import weekday_calendar
from volmon.market.identity import Market
from volmon.market.timetable import Moment, Timetable
from volmon.sources.settings import MarketSettings
from volmon.store.markets import MarketRecord
from volmon.store.state import Store


@dataclass(frozen=True, eq=False)
class Watch:
    settings: MarketSettings
    market: Market
    record: MarketRecord
    stored: pd.DataFrame  # the finished bars before this run
    bars: pd.DataFrame  # and after its fetch
    delay: timedelta
    unfinished: pd.DataFrame | None = None  # today's bar so far: never stored or learned from
    reading_note: str = ""

    @property
    def timetable(self) -> Timetable:
        return timetable_of(self.market, self.record, self.delay)

    def failed(self, reason: str) -> Self:
        """Back on its stored bars."""
        record = replace(self.record, failure=reason)
        return replace(self, bars=self.stored, unfinished=None, record=record)


def load_watches(config: Config, store: Store, moment: Moment) -> list[Watch]:
    watches = [
        Watch(
            settings,
            settings.market,
            store.markets.record(settings.symbol),
            stored := store.markets.bars(settings.symbol),
            stored,
            config.delay_of(settings),
        )
        for settings in config.markets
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

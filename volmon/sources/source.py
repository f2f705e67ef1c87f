"""What every source of prices has: its profile, its bars, and how it got them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache
from typing import Protocol

import pandas as pd

from volmon.market.announcements import Announcement
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.prices.checks.refusals import require_price_name
from volmon.prices.traded import Traded
from volmon.text import count


@dataclass(frozen=True)
class Skipped:
    """Rows that gave no bar, all for one reason."""

    reason: str
    row_word: str  # "line" or "row"
    numbers: Sequence[int]
    is_fault: bool  # not just a note or a footer


@dataclass(frozen=True, eq=False)
class Reading:
    bars: pd.DataFrame  # raw bars
    understood: tuple[tuple[str, str], ...] = ()  # label, and how that part was understood
    skipped: tuple[Skipped, ...] = ()
    is_whole: bool = True  # all the history that the source has
    time_zone: str | None = None  # the exchange's, if the source says
    is_compounded: bool = False  # an index made from returns, whose level means nothing
    splits: Mapping[date, float] = field(default_factory=dict)  # new shares per old, if it says
    currency: str | None = None  # as the source spells it: GBp is pence
    empty_before: Sequence[date] = ()  # the days of any empty rows ahead of the first bar
    names: tuple[str, ...] = ()  # of a table of levels: its closes' heading, and its series
    traded: Traded = field(default_factory=Traded)

    @property
    def summary(self) -> str:
        """The faulty rows in one line, or nothing when there were none."""
        return "; ".join(
            f"{count(len(rows.numbers), rows.row_word)} skipped ({rows.reason})"
            for rows in self.skipped
            if rows.is_fault
        )

    def require_kind(self, market: Market, *, is_stated: bool) -> None:
        """Raise InputError if what is only assumed to be a price is called a yield."""
        if market.kind is SeriesKind.PRICE and self.names and not is_stated:
            require_price_name([*self.names, market.symbol], self.bars["close"].to_numpy())


@dataclass(frozen=True)
class SourceProfile:
    is_edited: bool = False  # an emptied or deleted row is someone's decision, not an accident
    rows_are_final: bool = False  # a row dated today is that day's close
    is_blank_overnight: bool = False  # a finished day may have no prices until the next open
    is_rationed: bool = False  # it may allow only a few calls a day
    retry_interval: timedelta = timedelta(minutes=15)  # between tries, while failing or late


class Source(Protocol):
    @property
    def label(self) -> str:
        """What people call it."""

    @property
    def profile(self) -> SourceProfile: ...

    def read(self, start: date | None = None) -> Reading:
        """The bars from `start` at the latest, or all. Raises InputError or FetchError."""

    def saved_at(self) -> datetime | None:
        """When it last changed, if that is known without a request."""
        return None

    def earnings(self) -> tuple[Announcement, ...] | None:
        """A share's past and coming results, once its prices have been read. Raises FetchError."""
        return None


class Recorded(Source):
    """A source that is read once, and then gives the same answer every time."""

    label = ""
    profile = SourceProfile()

    def __init__(self, source: Source) -> None:
        self.label, self.profile, self._reading = source.label, source.profile, source.read()
        self._earnings = cache(source.earnings)

    def earnings(self) -> tuple[Announcement, ...] | None:
        return self._earnings()

    def read(self, start: date | None = None) -> Reading:
        return self._reading

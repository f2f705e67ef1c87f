"""The announcements that a command knows, from files, URLs and Yahoo, and when to ask for more."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from volmon.errors import InputError, NotAskedError, VolmonError
from volmon.market.announcements import (
    EARNINGS,
    FOMC,
    Announcement,
    Schedule,
    overlaid,
    packaged,
    schedule_for,
)
from volmon.market.identity import Market
from volmon.market.symbols import is_same, key_of
from volmon.sources.addresses import Address
from volmon.sources.announcements import (
    Place,
    place_key,
    place_label,
    places_of,
    read_announcements,
)
from volmon.sources.settings import MarketSettings, SourceSettings
from volmon.sources.source import Source
from volmon.sources.tables.cells import listed
from volmon.sources.web import Web
from volmon.store.announcements import DateList

if TYPE_CHECKING:
    from volmon.store.state import Store

Dates = tuple[Announcement, ...]

# A little short, so that a run at the same time each day is not turned away.
_DAILY, _WEEKLY = timedelta(hours=20), timedelta(days=6, hours=20)
_NEAR = timedelta(days=14)
_RUNS_OUT_WITHIN = timedelta(days=60)
_SAME_QUARTER = timedelta(days=45)
_RESULTS = re.compile(r"earnings|results|\bq[1-4]\b|^$", re.IGNORECASE)


Given = str | Path | Iterable[str | Path] | None


class Diary:
    """With `stored` lists, a source that fails keeps its last dates. Without, a user's raises."""

    def __init__(
        self,
        for_all: Sequence[Place] = (),
        stored: Mapping[str, DateList] | None = None,
        now: datetime | None = None,
    ) -> None:
        self._for_all, self._is_strict = tuple(for_all), stored is None
        self._lists, self._now = dict(stored or {}), now or datetime.now(UTC)
        self.unsaved: dict[str, DateList] = {}
        self._listed = self._by_symbol()

    @classmethod
    def given(
        cls, announcements: Given, earnings: str | Path | None = None, sources: int = 1
    ) -> tuple[Self, Place | None]:
        """From a command's arguments, with the source's own file. Raises VolmonError."""
        own = next(iter(places_of(earnings and [earnings])), None)
        diary = cls(places_of(announcements))
        diary.read([own])
        if own and sources > 1 and len({each.symbol for each in diary._dates(place_key(own))}) < 2:
            raise InputError(
                f"{place_label(own)} has one share's dates, and there are {sources} sources; "
                "analyse that share alone, or list every share's under the heading symbol"
            )
        return diary, own

    @property
    def state(self) -> dict[str, tuple[Dates, str]]:
        """All that forecasts and notices rest on."""
        return {key: (each.dates, each.failure) for key, each in self._lists.items()}

    def refresh(
        self, markets: Sequence[MarketSettings], fetch: Callable[[SourceSettings], Source] | None
    ) -> None:
        """Files alone, unless given the `fetch` that has just brought the markets' prices."""
        self.read([each.earnings for each in markets], urls=fetch is not None)
        if fetch:
            self.ask_for_earnings({one.symbol: fetch(one) for one in markets if not one.earnings})

    def learn(
        self,
        markets: Sequence[MarketSettings],
        fetch: Callable[[SourceSettings], Source],
        store: "Store",
    ) -> bool:
        """Ask whatever is due, and save it. Returns whether any date or failure has changed."""
        known = self.state
        self.refresh(markets, fetch)
        with store.transaction():
            store.date_lists.save(self.unsaved)
        return self.state != known

    def read(self, places: Iterable[Place | None] = (), *, urls: bool = True) -> None:
        """These and the ones for all markets: files each time, and URLs once a day."""
        web = Web()
        for place in dict.fromkeys(filter(None, [*self._for_all, *places])):
            key, is_file = place_key(place), isinstance(place, Path)
            if key not in self.unsaved and (is_file or (urls and self._age(key) >= _DAILY)):
                self._ask(key, partial(read_announcements, place, web), raises=self._is_strict)
                self._listed = self._by_symbol() if place in self._for_all else self._listed

    def ask_for_earnings(self, sources: Mapping[str, Source]) -> None:
        """Of each source that has them: weekly, but daily near a date or after a failure."""
        for symbol in sorted(sources, key=lambda symbol: -self._age(_share_key(symbol))):
            known = self._lists.get(key := _share_key(symbol))
            is_urgent = known and (known.failure or any(map(self._is_near, known.dates)))
            if self._age(key) >= (_DAILY if is_urgent else _WEEKLY):
                self._ask(key, partial(self._earnings, sources[symbol], self._dates(key)))

    def schedule(self, market: Market, earnings: Place | None, zone: str | None = None) -> Schedule:
        """Raises InputError if the file of `earnings` is about other shares."""
        return schedule_for(market, zone, self._listed[""], self._own(market, earnings))

    def notice(self, market: Market, earnings: Place | None, day: date) -> str:
        """Why a share's next results may be missing from its forecasts after a day."""
        known = self._lists.get(place_key(earnings) if earnings else _share_key(market.symbol))
        dates = [each for each in self._own(market, earnings) if each.name == EARNINGS]
        if (known or dates) and not any((each.until or each.day) >= day for each in dates):
            cause = f" ({known.failure})" if known and known.failure and not earnings else ""
            return f"no coming earnings date is known{cause}, so no forecast allows for one"
        if known and known.failure and not earnings:
            return f"its earnings date could not be checked ({known.failure})"
        return ""

    def calendar_notice(self, day: date) -> str:
        meetings = (each for each in (*packaged(), *self._listed[""]) if is_same(each.name, FOMC))
        if (last := max(each.day for each in meetings)) > day + _RUNS_OUT_WITHIN:
            return ""
        return (
            f"No FOMC date is known after {last}; upgrade volmon, or list more under announcements"
        )

    def failures(self, places: Iterable[Place | None] = ()) -> list[str]:
        """Of the users' files and URLs."""
        lists = map(self._lists.get, map(place_key, filter(None, [*self._for_all, *places])))
        return list(dict.fromkeys(each.failure for each in lists if each and each.failure))

    def _by_symbol(self) -> dict[str, list[Announcement]]:
        """By symbol. One without a name is a share's results, or else is called after its file."""
        found = defaultdict(list)
        for place in self._for_all:
            stem = place.stem if isinstance(place, Path) else Address(place).name
            for each in self._dates(place_key(place)):
                is_results = each.symbol and _RESULTS.search(each.name)
                name = EARNINGS if is_results else each.name or stem
                found[key_of(each.symbol)].append(replace(each, name=name))
        return found

    def _own(self, market: Market, earnings: Place | None) -> list[Announcement]:
        names = {key_of(market.symbol), key_of(market.name)}
        dates = self._dates(place_key(earnings) if earnings else _share_key(market.symbol))
        if earnings and len(symbols := {each.symbol for each in dates} - {""}) > 1:
            dates = tuple(each for each in dates if key_of(each.symbol) in names)
            if not dates and self._is_strict:
                raise InputError(
                    f"{place_label(earnings)} has no dates for {market.symbol}, only for "
                    f"{listed(sorted(symbols))}; give its own lines that symbol"
                )
        named = [each for name in sorted(names) for each in self._listed[name]]
        return overlaid([replace(each, name=EARNINGS) for each in dates], named)

    def _earnings(self, source: Source, stored: Dates) -> Dates | None:
        """A date that has moved gives way to the new one. A past one that Yahoo forgets stays."""
        if (fresh := source.earnings()) is None:
            return None
        kept = [
            each
            for each in stored
            if each.day < self._now.date()
            and not each.until
            and all(abs(each.day - other.day) > _SAME_QUARTER for other in fresh)
        ]
        unmoved = [each for each in stored if any(each.day == other.day for other in fresh)]
        return tuple(sorted([*kept, *overlaid(unmoved, fresh)], key=lambda each: each.day))

    def _ask(self, key: str, read: Callable[[], Dates | None], *, raises: bool = False) -> None:
        before, failure, asked_at = self._dates(key), "", self._now
        try:
            if (dates := read()) is None:
                return
        except VolmonError as error:
            if raises:
                raise
            dates, failure = before, str(error)
            if isinstance(error, NotAskedError):  # it keeps its place in the queue
                asked_at -= self._age(key)
        self._lists[key] = self.unsaved[key] = DateList(dates, asked_at, failure)

    def _dates(self, key: str) -> Dates:
        return self._lists[key].dates if key in self._lists else ()

    def _age(self, key: str) -> timedelta:
        """An answer from a clock that was fast counts for nothing."""
        known = self._lists.get(key)
        return self._now - known.asked_at if known and known.asked_at <= self._now else _WEEKLY

    def _is_near(self, each: Announcement) -> bool:
        today = self._now.date()
        return each.day - _NEAR <= today <= (each.until or each.day) + timedelta(days=1)


def _share_key(symbol: str) -> str:
    return f"yahoo:{key_of(symbol)}"

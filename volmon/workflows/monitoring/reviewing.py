"""One portfolio in one run: its positions, its risk now, and what those add to its record."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, lru_cache

from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.portfolios.book import Asked, Book, last_whole_day, latest_day, unwatched_book
from volmon.portfolios.factors import Factor
from volmon.portfolios.horizon import risk_over
from volmon.portfolios.model import RiskModel
from volmon.portfolios.options.implied import Settlement, settlements
from volmon.portfolios.positions import Holding, Portfolio, balance_of, value_positions
from volmon.portfolios.record.days import RECENT, Days, Mark
from volmon.portfolios.record.history import History
from volmon.portfolios.record.published import Forecast, RecordedAnalysis
from volmon.portfolios.record.splits import Split, quantities, split_ratio
from volmon.portfolios.record.versions import Use, Version, last_read
from volmon.store.portfolios import TrackRecord, Workings, digest_of
from volmon.store.state import Store
from volmon.view import PortfolioView, SplitNotice

_DAY = timedelta(days=1)

# A symbol's factor, with prices past a day if they can be had. Raises KeyError.
FactorOf = Callable[[str, date], Factor]


class _OnDemand(dict[str, Factor]):
    """A market that was sold long ago is loaded only if one of its days is worked out again."""

    def __init__(self, load: Callable[[str], Factor]) -> None:
        self._load = load

    def __missing__(self, symbol: str) -> Factor:
        return self.setdefault(symbol, self._load(symbol))


class Review:
    """`renamed` gives a market's symbol today, and `watched` its factor if it is still watched."""

    def __init__(
        self,
        name: str,
        store: Store,
        moment: Moment,
        renamed: Callable[[str], str],
        watched: Callable[[str], Factor | None],
        factor_of: FactorOf,
    ) -> None:
        self._name, self._moment, self._renamed, self._watched = name, moment, renamed, watched
        self._stored = self._record = record = store.portfolios.record(name)
        self._read: dict[str, Portfolio] = {}

        @cache
        def contents(digest: str) -> Portfolio:
            found = self._read.get(digest) or store.portfolios.positions(digest).renamed(renamed)
            return replace(found, name=name)

        def load(symbol: str) -> Factor:
            current, last = self._history.current, (each.since for each in self._history.log)
            is_held = current and symbol in contents(current.digest).symbols
            return factor_of(symbol, date.max if is_held else max(last, default=date.max))

        self._factors = _OnDemand(load)
        self._marks = {renamed(symbol): mark for symbol, mark in record.workings.marks.items()}
        self._first = min((version.since for version in record.log[:1]), default=date.min)
        earlier = [replace(each, symbol=renamed(each.symbol)) for each in record.workings.splits]
        self._history = History(record.log, contents, [*earlier, *self._splits()], self._factors)
        self._history.drop_misdated(moment.now)

    def note(self, portfolio: Portfolio, use: Use) -> None:
        """Keep positions that cannot be priced."""
        self._history.note(self._version(portfolio, use, self._begun(())))

    def take(
        self, portfolio: Portfolio, disagreement: str | None, shocks: float, asked: Asked
    ) -> PortfolioView:
        """`shocks` is the budget for a year. Raises InputError."""
        history, last = self._history, last_read(self._history.log)
        factors = {symbol: self._factors[symbol] for symbol in portfolio.factor_symbols}
        read = self._version(portfolio, Use.USED, self._begun(factors.values()))
        if portfolio.has_options:
            quoted_on = _stated_day(portfolio, self._moment) or last_whole_day(factors.values())
            read = replace(read, quoted_on=min(quoted_on, read.since))
        if history.current is None:  # watching begins with the latest day, as a market's does
            day = latest_day(portfolio, factors, last_whole_day(factors.values()))
            read = replace(read, since=day - _DAY)
        try:
            history.take(read, disagreement)
            if history.current is None:
                raise InputError(history.log[-1].reason)
            book = self._book(history.current, shocks, asked)
        except KeyError as error:
            raise InputError(
                f"{error.args[0]}, among the last good positions, has no prices; "
                "take the new positions with `volmon positions accept`"
            ) from None

        rival = None
        if hold := history.hold:
            with suppress(InputError):
                rival = unwatched_book(history.portfolio(hold), factors, shocks, asked)
        has_gap = last and last.use is Use.REMOVED and history.current.since > last.since
        return PortfolioView.of(
            book,
            hold=hold,
            rival=rival,
            dated=_stated_day(book.portfolio, self._moment),
            splits=self._notices(history.current),
            expired=self._expired(book),
            gap_since=last.since if last and has_gap else None,
        )

    def remove(self) -> date | None:
        """Note that it has left the config. Returns its last day, unless that was known."""
        last, day = last_read(self._history.log), max(self._record.worked, default=None)
        if last is None or last.use is Use.REMOVED:
            return None
        since = max([day or date.min, *(version.since for version in self._history.ordered)])
        self._history.add(Version(Use.REMOVED, since, self._moment.now))
        return day

    def save(self, store: Store) -> None:
        for version in self._history.log[len(self._stored.log) :]:
            if version.digest in self._read:
                store.portfolios.add_positions(self._read[version.digest])
        store.portfolios.save(
            self._name, self._stored, replace(self._record, log=self._history.log)
        )

    def _version(self, portfolio: Portfolio, use: Use, begun: date) -> Version:
        self._read[digest := digest_of(portfolio)] = portfolio
        return Version(use, _stated_day(portfolio, self._moment) or begun, self._moment.now, digest)

    def _begun(self, factors: Iterable[Factor]) -> date:
        """The latest day that is under way or over, so that new positions are too late for it."""
        at, current = self._moment.seen_at, self._history.current
        held = map(self._watched, self._history.stated(current).symbols) if current else ()
        begun = [max(self._record.worked, default=date.min)]
        for factor in filter(None, [*factors, *held]):
            day = factor.calendar.next_session(over := factor.calendar.last_closed(at))
            begun += [factor.days[-1].item(), day if factor.calendar.opens_at(day) < at else over]
        return min(max(begun) if len(begun) > 1 else at.date(), self._moment.as_of or date.max)

    def _book(self, current: Version, shocks_per_year: float, asked: Asked) -> Book:
        history, record, portfolio = self._history, self._record, self._history.portfolio(current)
        last = max(record.worked, default=date.min)
        waited_for = {*portfolio.factor_symbols}
        with suppress(KeyError):
            if before := history.held_on(last + _DAY):
                waited_for |= {self._factors[s].symbol for s in history.stated(before).symbols}
        through = max(last_whole_day(self._factors[symbol] for symbol in waited_for), last)
        known = _OnDemand(lambda symbol: self._factors[symbol].through(through))

        @lru_cache(maxsize=3)
        def model_of(holdings: tuple[Holding, ...]) -> RiskModel:
            return RiskModel.of(holdings, known, shocks_per_year)

        def models(holdings: tuple[Holding, ...], rows: Sequence[date]) -> RiskModel:
            return model_of(holdings).with_rows(rows)

        day = max(latest_day(portfolio, known, through), last)
        with suppress(KeyError):  # a day on which only what has since been sold traded
            if sold := history.held_on(through):
                day = max(day, latest_day(history.stated(sold), known, through))
        todays = models(value_positions(portfolio, known, day), [day])
        days = Days(history, known, models, list(record.issued), dict(record.worked))
        days.work_out(self._settled_through(max(last, date.min + RECENT) - RECENT), day)

        coming = history.portfolio(history.held_on(todays.panel.next_day) or current)
        ahead = (
            models(value_positions(coming, known, day), [day]) if coming != portfolio else todays
        )
        forecast = Forecast.of(ahead, nav=balance_of(coming, known, day).nav)
        if length := asked.questions.horizon:
            forecast = replace(forecast, horizon=risk_over(ahead, length))
        is_in_time = self._begun(todays.panel.factors) <= day
        days.issue(day, forecast, may_replace=is_in_time, is_late=False)

        nav = balance_of(portfolio, known, day).nav
        analysis = RecordedAnalysis.of(todays, days.recorded(todays), nav, is_watched=True)
        marked = {*self._marks, *known}
        watched = {symbol: factor for symbol in marked if (factor := self._watched(symbol))}
        first = history.log[0].since
        marks = self._marks | {s: Mark.of(f, first, day - RECENT) for s, f in watched.items()}
        is_adjusted = portfolio != history.stated(current)
        workings = Workings(len(history.log), marks, history.splits, is_adjusted)
        self._record = TrackRecord(history.log, days.issued, days.worked, workings)
        held = cache(days.held_through)
        return Book(
            portfolio, known, todays, held(day) or todays, analysis, held, asked, days.revalued
        )

    def _settled_through(self, usual: date) -> date:
        """The last day that no new version and no changed price can have altered."""
        new = self._history.log[self._record.workings.versions :]
        first = min(version.since for version in self._history.ordered)
        is_restated = any(
            not (old.has_moves_of(now) and abs(old.close - now.close) <= 1e-4 * old.close)
            for _, old, now in self._remarked()
        )
        if is_restated or any(version.use in (Use.UNDO, Use.ACCEPTED) for version in new):
            return first
        return max(first, min([usual, *(version.since for version in new)]))

    def _remarked(self) -> list[tuple[Factor, Mark, Mark]]:
        return [
            (factor, old, Mark.of(factor, self._first, old.day))
            for symbol, old in self._marks.items()
            if (factor := self._watched(symbol))
        ]

    def _splits(self) -> list[Split]:
        return [
            Split(factor.symbol, factor.days[-1].item(), ratio)
            for factor, old, now in self._remarked()
            if old.has_moves_of(now) and (ratio := split_ratio(old.close, now.close))
        ]

    def _expired(self, book: Book) -> tuple[Settlement, ...]:
        """Those still listed, and those that were held to an expiry since the run before."""
        found = {each.position: each for each in book.settlements}
        last = max(self._stored.worked, default=book.day)
        for day in (day for day in self._record.worked if day > last - RECENT):
            version = self._history.held_on(day)
            if version and self._history.stated(version).has_options:
                with suppress(KeyError):
                    held = settlements(self._history.portfolio(version), self._factors, day)
                    found |= {each.position: each for each in held}
        return tuple(found.values())

    def _notices(self, current: Version) -> tuple[SplitNotice, ...]:
        history = self._history
        stated, counted = (
            quantities(history.stated(current)),
            quantities(history.portfolio(current)),
        )
        return tuple(
            SplitNotice(split, stated[split.symbol], counted[split.symbol])
            for split in filter(None, [*history.splits, history.presumed(current)])
            if split.symbol in stated
            and (split.presumed or split not in self._stored.workings.splits)
        )


def _stated_day(portfolio: Portfolio, moment: Moment) -> date | None:
    """Of the ways to read its file's date, the latest that is not still to come."""
    today = moment.as_of or moment.now.date() + _DAY  # as it may be in the east
    return max((day for day in portfolio.days if day <= today), default=None)

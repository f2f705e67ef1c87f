"""What a portfolio held on each day, and what its file adds to that in one run."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from volmon.portfolios.crosscheck import mismatches
from volmon.portfolios.factors import Factor
from volmon.portfolios.positions import Portfolio, Position, balance_of
from volmon.portfolios.record.accidents import Accident, comparable, find_accident
from volmon.portfolios.record.splits import (
    WEEK,
    Split,
    first_in_new_shares,
    presumed_split,
    with_quantities_times,
)
from volmon.portfolios.record.versions import (
    Cause,
    Use,
    Version,
    held_back,
    held_on,
    in_order,
    in_use,
    last_read,
)

_CLOCK_SLACK = timedelta(hours=1)


class History:
    """`factors` raises KeyError for a market that has no prices."""

    def __init__(
        self,
        log: Sequence[Version],
        contents: Callable[[str], Portfolio],
        splits: Sequence[Split],
        factors: Mapping[str, Factor],
    ) -> None:
        self.log, self.splits = list(log), list(splits)
        self._contents, self._factors = contents, factors
        self.ordered = in_order(self.log)
        self._places: dict[Split, int] = {}

    def stated(self, version: Version) -> Portfolio:
        return self._contents(version.digest)

    def held_on(self, day: date) -> Version | None:
        return held_on(self.ordered, day)

    @property
    def current(self) -> Version | None:
        return self.held_on(date.max)

    @property
    def hold(self) -> Version | None:
        return next(reversed(held_back(self.log)), None)

    def portfolio(self, version: Version, *, presuming: bool = True) -> Portfolio:
        """With its quantities in today's shares."""
        ratios: dict[str, float] = defaultdict(lambda: 1.0)
        for split in self.splits:
            if self.counts_old_shares(version, split):
                ratios[split.symbol] *= split.ratio
        if presuming and (early := self.presumed(version)):
            ratios[early.symbol] /= early.ratio
        stated = self.stated(version).quoted(partial(self._quoted_on, version))
        return with_quantities_times(stated, ratios)

    def _quoted_on(self, version: Version, line: Position) -> date:
        """In a file without a date, a price that has not changed is as old as it was."""
        earlier = (each for each in self.ordered[::-1] if each.stored_at < version.stored_at)
        for before in earlier if line.price and not self.stated(version).days else ():
            lines = self.stated(before).positions if before.digest else ()
            if not any(each.key == line.key and each.price == line.price for each in lines):
                break
            version = before
        return version.quoted_on or version.since

    def counts_old_shares(self, version: Version, split: Split) -> bool:
        if version not in self.ordered:
            return first_in_new_shares(split, [*self.ordered, version], self.stated) is None
        if split not in self._places:
            first = first_in_new_shares(split, self.ordered, self.stated)
            self._places[split] = self.ordered.index(first) if first else len(self.ordered)
        return self.ordered.index(version) < self._places[split]

    def presumed(self, version: Version) -> Split | None:
        """A split that the file is ahead of. Its market's next close settles it."""
        if version not in (self.current, self.hold) or version.use not in (Use.USED, Use.HELD):
            return None
        before = self.held_on(version.since)
        split = before and presumed_split(self.stated(before), self.stated(version), version.since)
        if not split or self._factors[split.symbol].days[-1].item() > version.since:
            return None
        shown = (s for s in self.splits if self.counts_old_shares(before or version, s))
        return None if any(each.symbol == split.symbol for each in shown) else split

    def add(self, version: Version) -> None:
        self.log.append(version)
        self.ordered, self._places = in_order(self.log), {}

    def drop_misdated(self, now: datetime) -> None:
        """What a fast clock stored would count from a day that is yet to come."""
        while len(used := in_use(self.log)) > 1 and used[-1].digest:
            if used[-1].stored_at <= now + _CLOCK_SLACK or used[-1].since <= now.date():
                break
            self.add(Version(Use.UNDO, now.date(), now))

    def note(self, read: Version) -> None:
        """Keep positions that cannot be judged yet."""
        last = last_read(self.log)
        if last is None or last.digest != read.digest:
            self.add(read)

    def take(self, read: Version, disagreement: str | None) -> None:
        """Use or hold what the file says, after anything that waited for prices."""
        last = last_read(self.log)
        if last and last.digest == read.digest and not _is_open(last):
            return
        if last and (last.digest == read.digest or self._has_same_amounts(last, read)):
            read = replace(read, since=min(read.since, last.since))
        for earlier in self._waiting():
            if earlier.digest != read.digest:
                with suppress(KeyError):
                    self._judge(replace(earlier, stored_at=read.stored_at), None)
        self._judge(read, disagreement)

    def _has_same_amounts(self, last: Version, read: Version) -> bool:
        """As when only a missing exchange rate kept them from counting."""

        def amounts(version: Version) -> list[tuple[str, float, float]]:
            return [
                (each.symbol, each.value, each.quantity) for each in self.stated(version).positions
            ]

        return last.use is Use.UNSETTLED and amounts(last) == amounts(read)

    def _waiting(self) -> list[Version]:
        judged = [i for i, v in enumerate(self.log) if v.use not in (Use.UNPRICED, Use.UNSETTLED)]
        return [v for v in self.log[max(judged, default=-1) + 1 :] if v.use is Use.UNPRICED]

    def _judge(self, read: Version, disagreement: str | None) -> None:
        good, hold = self.current, self.hold
        if good and good.digest == read.digest:
            self.add(replace(read, use=Use.RESTORED))
            return
        read = replace(
            read, use=Use.HELD, since=max([read.since, *(v.since for v in self.ordered)])
        )
        fault = disagreement or self._mismatch(read)
        accident = Accident(Cause.DISAGREES, fault) if fault else good and self._between(good, read)
        if not accident:
            self.add(replace(read, use=Use.USED))
        elif not (hold and hold.digest == read.digest):
            continues = bool(
                hold and hold.cause is accident.cause and not self._between(hold, read)
            )
            self.add(replace(read, **accident._asdict(), continues=continues))

    def _mismatch(self, read: Version) -> str | None:
        """Around a split, a file's prices may be of either share."""
        faults = mismatches(stated := self.stated(read), self._factors)
        for split in (each for each in self.splits if faults and read.since < each.day + WEEK):
            if not mismatches(
                with_quantities_times(stated, {split.symbol: split.ratio}), self._factors
            ):
                return None
        return next((f"{place}: {fault}" for place, fault in faults.items()), None)

    def _between(self, good: Version, read: Version) -> Accident | None:
        was, now = (max(self.stated(each).days, default=None) for each in (good, read))
        if was and now and now < min(good.since, *self.stated(good).days):
            return Accident(Cause.OLDER, f"they are dated {now}, and those in use {was}")
        cash = balance_of(self.stated(good), self._factors, date.max).cash
        old, new = (self.portfolio(each, presuming=False) for each in (good, read))
        return find_accident(*comparable(old, new, self._factors, read.since), cash)


def _is_open(version: Version) -> bool:
    """Whether the same file may be judged otherwise, now that prices have changed."""
    return not (version.use.counts or version.use is Use.RESTORED or version.cause is Cause.UNDONE)

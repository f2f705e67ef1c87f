"""Looking at a portfolio's stored positions, and the user's decisions about them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.symbols import BySymbol, is_same
from volmon.market.timetable import Moment
from volmon.portfolios.positions import Portfolio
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
from volmon.store.portfolios import digest_of
from volmon.store.state import Store, open_snapshot, open_store
from volmon.text import suggest
from volmon.workflows.survey import read_and_price


@dataclass(frozen=True)
class PositionHistory:
    name: str
    log: Sequence[Version]
    positions: dict[str, Portfolio]  # by digest

    @property
    def current(self) -> Version | None:
        return held_on(in_order(self.log), date.max)


def read_history(config: Config, name: str, most: int) -> PositionHistory:
    """With the positions of the latest `most` versions, or of all for 0, and of those in use."""
    with open_snapshot(config.state_dir) as store:
        name = _stored_name(store, name)
        history = PositionHistory(name, log := store.portfolios.log(name), {})
        for version in filter(None, [*log[-most:], history.current]):
            if version.digest:
                history.positions[version.digest] = store.portfolios.positions(version.digest)
        return history


def accept(config: Config, name: str, now: datetime) -> Version:
    """Take the file as right: held positions, or a quantity that a split has put in doubt."""
    with _deciding(config, name) as (store, name, log):
        versions = held_back(log)
        record = store.portfolios.record(name)
        if not versions and record.workings.is_adjusted and (read := last_read(log)):
            versions = [replace(read, since=max(read.since, *record.worked))]
        if not versions:
            raise InputError(f"no positions of {name} are held, so there is nothing to accept")
        accepted = [
            Version(Use.ACCEPTED, each.since, now, each.digest, quoted_on=each.quoted_on)
            for each in versions
        ]
        store.portfolios.add_versions(name, accepted)
        return accepted[0]


def undo(config: Config, name: str, now: datetime) -> Version:
    """Go back one version. Returns the one taken out of use."""
    with _deciding(config, name) as (store, name, log):
        standing = [each for each in in_use(log) if each.digest]
        if len(standing) < 2:
            raise InputError(
                f"{name} has no earlier positions to go back to; use `volmon positions amend`"
            )
        latest = standing[-1]
        decisions = [Version(Use.UNDO, latest.since, now)]
        if (read := last_read(log)) and read.digest == latest.digest and latest.use.is_the_file:
            # Held, or the next run would read them again; and so that `accept` brings them back.
            held = replace(latest, use=Use.HELD, stored_at=now, cause=Cause.UNDONE)
            decisions.append(replace(held, reason="they were undone"))
        store.portfolios.add_versions(name, decisions)
        return latest


def amend(config: Config, name: str, file: Path, day: date, now: datetime) -> Version:
    """Say what was held after a day's close, until the positions next changed."""
    with _deciding(config, name) as (store, name, log):
        record, ordered = store.portfolios.record(name), in_order(log)
        last = max([*record.worked, *(each.since for each in ordered)], default=date.min)
        if not ordered or not ordered[0].since <= day <= last:
            span = f"from {ordered[0].since} to {last}" if ordered else "in its record"
            raise InputError(f"--date must be a day {span}, when {name} was watched; got {day}")
        settings = next((each for each in config.portfolios if is_same(each.name, name)), None)
        if settings is None:
            raise InputError(f"{name} is not in the config; put it back to amend it")
        settings = settings.model_copy(update={"file": file, "positions": ()})
        portfolio = read_and_price(config, settings, store, Moment(now))
        # It replaces that day's own version. If there was none, and the file has not changed
        # since, later runs have found the file right again.
        is_last = not any(each.since >= day for each in log[1:] if each.digest)
        until = min((each for each in record.worked if day < each and is_last), default=None)
        version = Version(Use.AMENDED, day, now, digest_of(portfolio), until)
        store.portfolios.add_positions(portfolio)
        store.portfolios.add_versions(name, [version])
        return version


def rename(config: Config, old: str, new: str) -> None:
    """Give a record to the portfolio that the config now has in its place."""
    names = BySymbol({each.name: each.name for each in config.portfolios})
    if old in names or new not in names:
        raise InputError(f"rename {old} to {new} in the config first")
    with _deciding(config, old) as (store, old, log):
        later = store.portfolios.log(new)
        if later and later[0].stored_at < log[-1].stored_at and log[-1].use is not Use.REMOVED:
            raise InputError(f"{new} was watched beside {old}, and has a record of its own")
        store.portfolios.rename(old, names[new])


@contextmanager
def _deciding(config: Config, name: str) -> Iterator[tuple[Store, str, list[Version]]]:
    with open_store(config.state_dir) as store, store.transaction():
        name = _stored_name(store, name)
        yield store, name, store.portfolios.log(name)


def _stored_name(store: Store, typed: str) -> str:
    names = BySymbol({name: name for name in store.portfolios.names()})
    if typed not in names:
        remedy = suggest(typed, names.values(), otherwise="`volmon run` stores a portfolio's")
        raise InputError(f"no positions of {typed[:60]!r} are stored; {remedy}")
    return names[typed]

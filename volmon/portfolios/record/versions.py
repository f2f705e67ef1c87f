"""A portfolio's positions as they were stated, in a log that is only ever added to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum


class Use(StrEnum):
    """What became of some positions, or what the user decided."""

    USED = "used"
    HELD = "held"
    UNPRICED = "unpriced"  # to be judged once its markets have prices
    UNSETTLED = "unsettled"  # its currencies could not be worked out
    RESTORED = "restored"  # the file is again the one in use
    ACCEPTED = "accepted"
    AMENDED = "amended"
    UNDO = "undo"  # takes back the latest version in use
    REMOVED = "removed"  # the portfolio left the config, so what it held is not known

    @property
    def counts(self) -> bool:
        return self in (Use.USED, Use.ACCEPTED, Use.AMENDED, Use.REMOVED)

    @property
    def is_the_file(self) -> bool:
        return self not in (Use.AMENDED, Use.UNDO)


class Cause(StrEnum):
    """Why positions are held."""

    DISAGREES = "disagrees"  # with its own total, or with the markets' prices
    TENFOLD = "tenfold"
    LOST = "lost"
    OLDER = "older"
    UNDONE = "undone"


@dataclass(frozen=True, eq=False)
class Version:
    use: Use
    since: date
    """It was held after this day's close."""
    stored_at: datetime
    digest: str = ""
    """Names its positions in the store."""
    until: date | None = None
    """The last day of an amendment that gives way again to the version before it."""
    cause: Cause | None = None
    reason: str = ""
    continues: bool = False
    """It is held, but is only ordinary trading away from the held version before it."""
    quoted_on: date | None = None
    """The day of its options' prices, where that is not `since`."""


def in_use(log: Iterable[Version]) -> list[Version]:
    """In the order of storing."""
    standing: list[Version] = []
    for version in log:
        if version.use is Use.UNDO:
            standing.remove(next(v for v in reversed(standing) if v.use is not Use.REMOVED))
        elif version.use.counts:
            standing.append(version)
    return standing


def in_order(log: Iterable[Version]) -> list[Version]:
    """Those in use, each of which replaces the ones before it from its own day on."""
    return sorted(in_use(log), key=lambda version: version.since)


def held_on(ordered: Sequence[Version], day: date) -> Version | None:
    """Through that day. None before watching began, and while the portfolio was removed."""
    found = (v for v in reversed(ordered) if v.since < day <= (v.until or date.max))
    version = next(found, None)
    return None if version and version.use is Use.REMOVED else version


def last_read(log: Sequence[Version]) -> Version | None:
    return next((version for version in reversed(log) if version.use.is_the_file), None)


def held_back(log: Sequence[Version]) -> list[Version]:
    """What `accept` would take as right, oldest first: the file, and what led up to it."""
    chain: list[Version] = []
    for version in (each for each in reversed(log) if each.use.is_the_file):
        if version.use is not Use.HELD or (chain and not chain[0].continues):
            break
        chain.insert(0, version)
    return chain

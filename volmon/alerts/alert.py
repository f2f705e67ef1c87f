"""What an alert is, and what became of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from volmon.market.symbols import key_of

FILE_CHANNEL = ".eml copy"
_SAVED = "saved"


class AlertKind(StrEnum):
    SHOCK = "shock"
    PROVISIONAL = "provisional"
    CORRECTION = "correction"
    REGIME = "regime"
    HEALTH = "health"
    BREACH = "breach"
    LIMIT = "limit"
    DATA = "data"
    FEED = "feed"
    DIGEST = "digest"


class Severity(StrEnum):
    """From least to most urgent."""

    INFO = "info"
    WARNING = "warning"
    SHOCK = "shock"
    EXTREME = "extreme"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Phase(StrEnum):
    NEW = "new"
    ESCALATING = "escalating"
    CONTINUING = "continuing"
    OVER = "over"


class Status(StrEnum):
    SENT = "sent"
    PENDING = "pending"
    FAILED = "failed"
    SILENCED = "silenced"


@dataclass(frozen=True)
class Alert:
    """A fact as it was told. Its words and figures are fixed when it is raised."""

    kind: AlertKind
    symbol: str  # empty when it concerns no single market
    day: date
    severity: Severity
    phase: Phase
    headline: str  # enough to act on alone
    details: tuple[str, ...] = ()
    figures: Mapping[str, float] = field(default_factory=dict)
    topic: str = ""  # tells apart alerts of one kind, market and day
    episode: str = ""  # shared by shocks that belong in one thread
    condition: str = ""  # the standing one whose change it tells

    @property
    def key(self) -> str:
        return alert_key(self.kind, self.condition or self.day, self.topic, self.symbol)


def alert_key(kind: AlertKind, matter: date | str, topic: str, symbol: str) -> str:
    """The same fact always has the same key, which is why a rerun repeats nothing."""
    return f"{kind}/{matter}/{topic}/{symbol}"


@dataclass(frozen=True)
class Delivery:
    """One message's way to one recipient."""

    message_id: str
    channel: str
    recipient: str = ""  # empty where the channel has only one
    status: Status = Status.PENDING
    reason: str = ""  # why it is not sent
    tried_at: datetime | None = None  # the latest attempt; 0.1.0 recorded none
    is_dismissed: bool = False

    @property
    def destination(self) -> str:
        return f"{self.channel} to {self.recipient}" if self.recipient else self.channel

    @property
    def fate(self) -> str:
        """A file that was written has reached nobody, so it is not called sent."""
        is_saved = self.channel == FILE_CHANNEL and self.status is Status.SENT
        return "dismissed" if self.is_dismissed else _SAVED if is_saved else self.status

    def as_dict(self) -> dict[str, object]:
        return vars(self) | {"tried_at": self.tried_at and self.tried_at.isoformat()}

    def __str__(self) -> str:
        return f"{self.destination}: {self.reason or 'not tried yet'}"


@dataclass(frozen=True)
class AlertRecord:
    alert: Alert
    raised_at: datetime
    status: Status
    reason: str  # why it is pending, failed or silenced, or where it went
    message_id: str | None  # None when silenced
    deliveries: tuple[Delivery, ...] = ()

    @property
    def fate(self) -> str:
        """Its status for people, which tells a message that was only saved from one that left."""
        has_left = any(each.fate == Status.SENT for each in self.deliveries)
        return _SAVED if self.status is Status.SENT and not has_left else self.status

    @property
    def message_file(self) -> str | None:
        return self.message_id and message_file(self.message_id)

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return vars(self.alert) | {
            "day": self.alert.day.isoformat(),
            "raised_at": self.raised_at.isoformat(),
            "status": self.status,
            "fate": self.fate,
            "reason": self.reason,
            "message_file": self.message_file,
            "deliveries": [delivery.as_dict() for delivery in self.deliveries],
        }


@dataclass(frozen=True)
class Told:
    """The alerts raised so far."""

    records: Sequence[AlertRecord]  # newest first

    def about(self, symbol: str) -> "Told":
        return Told(self._by_symbol.get(key_of(symbol), []))

    def has(self, key: str) -> bool:
        return key_of(key) in self._keys

    def next_topic(self, day: date, *kinds: AlertKind) -> str:
        """A day can be told, taken back and told again, so what is said of it is numbered."""
        return str(sum(alert.day == day for alert in self.raised(*kinds)))

    def raised(self, *kinds: AlertKind) -> list[Alert]:
        """Oldest first."""
        return [past.alert for past in reversed(self.records) if past.alert.kind in kinds]

    def heard(self, *kinds: AlertKind) -> list[Alert]:
        """Those that were not silenced, oldest first."""
        audible = [past for past in self.records if past.status is not Status.SILENCED]
        return Told(audible).raised(*kinds)

    @cached_property
    def _keys(self) -> set[str]:
        return {key_of(past.alert.key) for past in self.records}

    @cached_property
    def _by_symbol(self) -> dict[str, list[AlertRecord]]:
        by_symbol = defaultdict(list)
        for past in self.records:
            by_symbol[key_of(past.alert.symbol)].append(past)
        return by_symbol


def message_file(message_id: str) -> str:
    """The .eml copy's name, in the output's alerts folder."""
    return f"{message_id}.eml"

"""A finished message, and the silences that hold alerts back."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

from volmon.alerts.alert import Severity
from volmon.market.symbols import is_same


class Quote(NamedTuple):
    """A subject's VaR as a message gave it, from the close of a day."""

    day: date
    value_at_risk_99: float


@dataclass(frozen=True)
class Message:
    """Stored as written, so every retry sends the same words under the same id."""

    id: str
    written_at: datetime
    severity: Severity
    subject: str
    brief: str  # for chat and push
    text: str
    html: str
    chart: bytes | None = None  # PNG; the HTML shows it as cid:CHART_ID
    follows: tuple[str, ...] = ()  # ids of the earlier messages in its thread, oldest first
    quotes: Mapping[str, Quote] = field(default_factory=dict, compare=False)  # by symbol


def message_id(day: date, kind: str, *contents: object) -> str:
    return f"{day}-{kind}-{hashlib.sha256(repr(contents).encode()).hexdigest()[:12]}"


CHART_ID = "chart@volmon"


@dataclass(frozen=True)
class Silence:
    symbol: str  # empty for every market
    until_at: datetime
    reason: str

    def covers(self, symbol: str) -> bool:
        return not self.symbol or is_same(self.symbol, symbol)

    def __str__(self) -> str:
        why = f": {self.reason}" if self.reason else ""
        what = self.symbol or "Every market"
        return f"{what} is silenced until {self.until_at:%Y-%m-%d %H:%M} UTC{why}"

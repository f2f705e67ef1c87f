"""The regular message that shows the monitor is alive."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from volmon.alerts.alert import AlertRecord, Kind, Severity, Told
from volmon.alerts.fact import Fact
from volmon.alerts.message import Silence
from volmon.view import MarketView, MonitorView

Frequency = Literal["weekly", "daily", "off"]

# After New York's bar is due, and before Europe starts work.
DIGEST_HOUR_UTC = 5


@dataclass(frozen=True, kw_only=True)
class Digest(Fact):
    kind = Kind.DIGEST
    severity: Severity = Severity.INFO
    frequency: Frequency
    shocks: int
    troubled: Sequence[MarketView]
    earlier: Sequence[AlertRecord]  # since the last digest, oldest first
    silences: Sequence[Silence]


def digest_due(frequency: Frequency, at: datetime, told: Told) -> date | None:
    """The day or the Monday whose digest has not been raised yet, if any."""
    if frequency == "off":
        return None
    day = (at - timedelta(hours=DIGEST_HOUR_UTC)).date()
    if frequency == "weekly":
        day -= timedelta(day.weekday())
    return None if any(past.day >= day for past in told.raised(Kind.DIGEST)) else day


def digest(
    frequency: Frequency,
    day: date,
    view: MonitorView,
    told: Told,
    fresh: Sequence[Fact],
    silences: Sequence[Silence],
) -> Digest:
    last = next((past for past in told.records if past.alert.kind is Kind.DIGEST), None)
    earlier = [past for past in told.records[::-1] if not last or past.raised_at > last.raised_at]
    shocks = [each.kind for each in fresh] + [past.alert.kind for past in earlier]
    return Digest(
        day=day,
        frequency=frequency,
        shocks=shocks.count(Kind.SHOCK),
        troubled=[each for each in view.markets if each.feed.needs_attention],
        earlier=earlier,
        silences=silences,
    )

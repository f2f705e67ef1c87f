"""What the rules find. A fact has no words: `report/wording` gives it those, as an `Alert`."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar

import pandas as pd

from volmon.alerts.alert import Alert, AlertKind, Phase, Severity, alert_key
from volmon.analysis.daily import Analysis
from volmon.risk.outlook import next_day_risk
from volmon.view import MarketView


@dataclass(frozen=True, kw_only=True)
class Fact:
    kind: ClassVar[AlertKind]
    day: date
    severity: Severity = Severity.WARNING
    phase: Phase = Phase.NEW
    topic: str = ""
    episode: str = ""
    condition: str = ""

    @property
    def symbol(self) -> str:
        return ""

    @property
    def figures(self) -> dict[str, float]:
        """Stored with the alert, for its readers."""
        return {}

    @property
    def is_past(self) -> bool:
        """Whether it is only news of a day that later closes have overtaken."""
        return False

    @property
    def key(self) -> str:
        return alert_key(self.kind, self.condition or self.day, self.topic, self.symbol)


@dataclass(frozen=True, kw_only=True)
class SubjectFact(Fact):
    """A fact about a market or a portfolio."""

    subject: MarketView

    @property
    def symbol(self) -> str:
        return self.subject.market.symbol


@dataclass(frozen=True, kw_only=True)
class DayFact(SubjectFact):
    """A fact about one row of a subject's daily table."""

    analysis: Analysis
    replaces: Alert | None = None  # an earlier word on the same matter, which this one outdates

    @property
    def is_past(self) -> bool:
        return self.day < self.analysis.last_day and self.replaces is None

    @property
    def row(self) -> int:
        return int(self.analysis.table.index.searchsorted(pd.Timestamp(self.day)))

    @property
    def figures(self) -> dict[str, float]:
        """The belief after the day, and the forecast for the next."""
        analysis, exposure, row = self.analysis, self.subject.exposure, self.row
        return {
            "annualized_volatility": float(analysis.table["annualized_volatility"].iloc[row]),
            "forecast_volatility": float(analysis.forecaster.forecasts[row + 1].volatility),
            "value_at_risk_99": next_day_risk(analysis, exposure, 0.99, row).value_at_risk,
            "expected_shortfall_975": next_day_risk(
                analysis, exposure, 0.975, row
            ).expected_shortfall,
        }

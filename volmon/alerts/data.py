"""Prices that cannot be right."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.alerts.alert import Kind, Phase
from volmon.alerts.fact import SubjectFact
from volmon.analysis.daily import MarketAnalysis
from volmon.market.bars import Fault, Finding
from volmon.view import MarketView

# Each of these could be mistaken for a crash, or could hide one.
_ALARMING_FAULTS = (Fault.ABSURD_RANGE, Fault.UNIT_CHANGE, Fault.NON_POSITIVE)


@dataclass(frozen=True, kw_only=True)
class BadPrice(SubjectFact):
    kind = Kind.DATA
    finding: Finding


def data_facts(
    subject: MarketView, analysis: MarketAnalysis, days: Sequence[date]
) -> list[BadPrice]:
    wanted, is_shock = set(days), analysis.table["shock"] != ""
    # When the undoing is itself a shock, that alert carries the note.
    undoes_shock = is_shock.shift(fill_value=False) & ~is_shock
    return [
        BadPrice(
            subject=subject,
            day=finding.day,
            phase=Phase.OVER if finding.fault is Fault.UNDONE else Phase.NEW,
            topic=finding.fault.name.lower(),
            finding=finding,
        )
        for finding in analysis.bars.findings
        if finding.day in wanted
        if finding.fault in _ALARMING_FAULTS
        or (finding.fault is Fault.UNDONE and undoes_shock[pd.Timestamp(finding.day)])
    ]

"""A portfolio's VaRs as they were really issued: against its limits, its losses and the tests."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from volmon.analysis.health import BASEL_DAYS
from volmon.evaluation.coverage import Coverage, judge_value_at_risk
from volmon.limits.gauges import LimitUse
from volmon.limits.settings import Measure, Unit
from volmon.output import file_stem, write_atomically
from volmon.portfolios.book import Book
from volmon.portfolios.record.published import Forecast, RecordedAnalysis
from volmon.report.dashboard.chart_data import Chart, Layer, Pane, Shape
from volmon.report.wording.causes import cause_lines
from volmon.version import VERSION

_KEPT_CAUSES = TypeAdapter(dict[str, list[str]])


@dataclass(frozen=True)
class Breach:
    day: date
    pnl: float
    forecast: Forecast
    causes: Sequence[str]


def breaches_of(book: Book, folder: Path) -> list[Breach]:
    """Newest first. Their causes are kept, as they may need markets that were sold long ago."""
    if not (isinstance(analysis := book.analysis, RecordedAnalysis) and analysis.is_watched):
        return []
    path, kept, causes = folder / f".stamps/{file_stem(book.market.symbol)}-breaches", {}, {}
    with suppress(OSError, ValidationError):
        kept = _KEPT_CAUSES.validate_json(path.read_bytes())
    found = []
    for row in np.flatnonzero(analysis.health["breach"])[::-1] - analysis.first_recorded:
        each = analysis.recorded[row]
        key = repr((VERSION, each.day, round(each.pnl), each.note, book.columns))
        is_kept = kept.get(key) and each.day < book.day.replace(day=1)
        causes[key] = kept[key] if is_kept else cause_lines(book, each.day)
        notes = [f"Data note: {each.note}."] * bool(each.note)
        found.append(Breach(each.day, each.pnl, each.forecast, causes[key] + notes))
    if causes != kept:
        write_atomically(path, _KEPT_CAUSES.dump_json(causes))
    return found


def tests_of(book: Book) -> dict[str, Coverage]:
    """By period: the last 250 watched days, and all of them if there are more."""
    days = book.analysis.health[["log_return", "value_at_risk_99"]].dropna()
    return {
        f"{span.index[0].date()} to {span.index[-1].date()}": judge_value_at_risk(
            *span.to_numpy().T
        )
        for span in (days.iloc[-BASEL_DAYS:], days)
        if book.is_watched and len(span)
    }


def limits_chart(book: Book, uses: Sequence[LimitUse]) -> Chart | None:
    """Each evening's VaR, under today's limits. A year of hypothetical days leads up to them."""
    if not isinstance(analysis := book.analysis, RecordedAnalysis):
        return None
    index, size = analysis.table.index, book.balance.size or np.nan
    rows = np.arange(max(analysis.first_recorded - BASEL_DAYS, 0), len(index))
    issued = {pd.Timestamp(each.day): each.after for each in analysis.recorded if each.after}
    sizes = pd.Series({day: each.nav or each.gross_value for day, each in issued.items()})
    sizes = sizes.reindex(index[rows]).fillna(size).replace(0, np.nan).astype(float)
    before = pd.Series(analysis.headline[rows + 1].value_at_risk(0.99), index[rows])
    on_whole = [u for u in uses if u.limit.measure is Measure.VALUE_AT_RISK and not u.limit.where]

    def pane(days: int, figures: Mapping[pd.Timestamp, float]) -> Pane:
        own = [use for use in on_whole if (use.limit.horizon or 1) == days and use.value >= 0]
        is_share = any(use.unit is Unit.PER_CENT for use in own) if own else bool(book.balance.nav)
        per_unit, unit = (100 / sizes, "%") if is_share else (pd.Series(1.0, sizes.index), "")
        layer = partial(Layer, unit=unit, decimals=2 * is_share)
        shape: Shape = "line" if len(figures) > 1 else "rings"
        layers = [layer("As issued", shape, "blue", pd.Series(figures, sizes.index) * per_unit)]
        if days == 1:
            hypothetical = before.where(rows < analysis.first_recorded) * per_unit
            layers.append(layer("Hypothetical", "line", "faint", hypothetical))
        for use in own:
            line = pd.Series(use.line, sizes.index) * (per_unit if use.unit is Unit.MONEY else 1)
            layers.append(layer("Limit", "dashed", "orange", line))
        of = f", in per cent of {book.balance.size_name}" * is_share
        return Pane(f"{days}-day 99% VaR{of}", 200, layers, unit)

    by_length = {1: {day: each.headline_value_at_risk_99 for day, each in issued.items()}}
    if (length := book.asked.questions.horizon or 1) > 1:
        over = {day: each.horizon for day, each in issued.items() if each.horizon}
        by_length[length] = {d: h.value_at_risk_99 for d, h in over.items() if h.days == length}
    return Chart(index[rows], [pane(*each) for each in by_length.items()])

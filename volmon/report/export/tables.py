"""The exported tables. Each comes a subject at a time, so that none is ever whole in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from volmon.alerts.alert import AlertRecord
from volmon.analysis.daily import Analysis
from volmon.analysis.hindsight import real_breaches
from volmon.json_types import json_ready
from volmon.portfolios.book import Book
from volmon.report.export import fund
from volmon.report.export.columns import SubjectUnits, units_of
from volmon.report.options import label
from volmon.report.portfolio import position_note
from volmon.risk.published import published_table, shared_headings
from volmon.view import MarketView, MonitorView, PortfolioView


class Part(NamedTuple):
    """Some rows, with `symbol`, `date` and any of their table's other headings."""

    rows: pd.DataFrame
    units: SubjectUnits | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    headings: Sequence[str]  # after `symbol` and `date`
    parts: Iterator[Part]
    item: str | None = None  # the heading that tells apart rows of one symbol and date


def export_tables(view: MonitorView, alerts: Sequence[AlertRecord], first: date) -> list[Dataset]:
    """`first` is the earliest day to give. `alerts` come newest first."""
    analysed = [(one, one.analysis) for one in view.subjects if one.analysis]
    books = [(one, one.book) for one in view.portfolios if one.book]
    options = [_part(one, _options(book)) for one, book in books if book.options]
    day_headings = shared_headings(analysed[0][1].table, [one.exposure for one, _ in analysed], ())
    stresses = [(one, view.stress_losses(one)) for one in view.subjects if one.exposure.has_money]
    stress = {one.market.symbol: result for one, result in stresses}
    # Only for those who have them.
    answers: dict[tuple[str, str], list[tuple[MarketView, list[fund.Row]]]] = {
        ("limits", "limit"): [(one, fund.limits(view.limits_of(one))) for one in view.subjects],
        ("stress", "scenario"): [(one, fund.stress(result)) for one, result in stresses if result],
        ("groups", "group"): [(one, fund.groups(b, stress[one.market.symbol])) for one, b in books],
        ("trades", "position"): [(one, fund.trades(book)) for one, book in books],
    }
    positions = (_part(one, rows) for one, book in books for rows in fund.positions(book, first))
    return [
        _small_table("next_day", [_part(one, [_next_day(one)]) for one in view.subjects]),
        _small_table(
            "contributions", [_part(one, _contributions(book)) for one, book in books], "position"
        ),
        *[_small_table("options", options, "position")] * bool(options),
        _small_table(
            "exceptions", [_since(first, one, _exceptions(one, a)) for one, a in analysed]
        ),
        _small_table("alerts", [Part(pd.DataFrame(_alerts(alerts, first)))], "number"),
        Dataset(
            "days",
            day_headings,
            (_since(first, one, published_table(a, one.exposure)) for one, a in analysed),
        ),
        *(
            _small_table(name, parts, item)
            for (name, item), found in answers.items()
            if (parts := [_part(one, rows) for one, rows in found if rows])
        ),
        *[Dataset("positions", fund.POSITION_HEADINGS, positions, "position")] * bool(books),
    ]


def _small_table(name: str, parts: Sequence[Part], item: str | None = None) -> Dataset:
    headings = dict.fromkeys(heading for part in parts for heading in part.rows.columns)
    return Dataset(name, [h for h in headings if h not in ("symbol", "date")], iter(parts), item)


def _part(subject: MarketView, rows: Sequence[dict[str, object]] | pd.DataFrame) -> Part:
    return Part(pd.DataFrame(rows).assign(symbol=subject.market.symbol), units_of(subject))


def _since(first: date, subject: MarketView, by_date: pd.DataFrame) -> Part:
    kept = by_date[by_date.index >= np.datetime64(first)]
    return _part(subject, kept.rename_axis("date").reset_index())


def _next_day(subject: MarketView) -> dict[str, object]:
    market, latest, exposure = subject.market, subject.outlook, subject.exposure
    row: dict[str, object] = {
        "date": latest and latest.day,
        "name": market.name,
        "kind": market.kind.value,
        "state": subject.feed.state.value,
        "state_detail": subject.feed.detail,
        "source": subject.provenance.source,
        "loses_on": "rise" if exposure.loses_on_rise else "fall",
    }
    if latest is None:
        return row
    return row | {
        "forecast_volatility": latest.forecast_volatility,
        "annualized_volatility": latest.annualized_volatility,
        **{name: loss for name, (loss, _) in latest.losses.items()},
        **{
            f"{name}_money": exposure.in_money(valued)
            for name, (_, valued) in latest.losses.items()
        },
        "regime": latest.regime,
        "zone": latest.zone,
        "breaches": latest.breaches,
        "days_scored": latest.days,
        "provisional": latest.provisional,
        **({exposure.key: exposure.amount} if exposure.amount else {}),
        **(
            fund.figures(subject.book)
            if isinstance(subject, PortfolioView) and subject.book
            else {}
        ),
    }


def _contributions(book: Book) -> list[dict[str, object]]:
    return [
        {
            "date": book.day,
            "position": each.label,
            "value": None if each.is_rate else each.value,
            "dv01": each.value if each.is_rate else None,
            "pnl": each.pnl,
            "contribution": each.contribution,
            "shortfall_contribution": each.shortfall_contribution,
            "standalone_value_at_risk_99": each.standalone_value_at_risk_99,
            "currency_pnl": each.currency_pnl,
            "note": position_note(each),
        }
        for each in book.positions
    ]


def _options(book: Book) -> list[dict[str, object]]:
    named = ("symbol", "type", "strike", "expiry")
    return [
        {"date": book.day, "position": label(each)}
        | {name: figure for name, figure in json_ready(each).items() if name not in named}
        for each in book.options
    ]


def _exceptions(subject: MarketView, analysis: Analysis) -> pd.DataFrame:
    exposure, health = subject.exposure, analysis.health
    value_at_risk = health["value_at_risk_99"]
    columns = {"loss": exposure.tail * health["log_return"], "value_at_risk_99": value_at_risk}
    days = pd.DataFrame(columns)
    if exposure.has_money:
        days["loss_money"] = -exposure.daily_pnl(analysis.moves)
        days["value_at_risk_99_money"] = -exposure.gain(exposure.tail * value_at_risk.to_numpy())
    return days[real_breaches(analysis)]


def _alerts(records: Sequence[AlertRecord], first: date) -> list[dict[str, object]]:
    return [
        {
            "symbol": record.alert.symbol,
            "date": record.alert.day,
            "number": number,
            "raised_at": record.raised_at,
            "kind": record.alert.kind.value,
            "severity": record.alert.severity.value,
            "phase": record.alert.phase.value,
            "headline": record.alert.headline,
            "details": " ".join(record.alert.details),
            "status": str(record.fate),
            "deliveries": "; ".join(f"{one.destination}: {one.fate}" for one in record.deliveries),
        }
        for number, record in enumerate(reversed(records), start=1)
        if record.alert.day >= first
    ]

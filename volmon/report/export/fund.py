"""The exported rows that answer a fund's questions."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import date

from volmon.limits.gauges import LimitUse
from volmon.portfolios.book import Book
from volmon.portfolios.record.published import RecordedAnalysis
from volmon.portfolios.stress.results import StressResult
from volmon.report.wording.limits import limit_name, line_in_words

Row = dict[str, object]

POSITION_HEADINGS = ("position", "quantity", "value", "dv01", "pnl", "currency_pnl", "nav")


def figures(book: Book) -> Row:
    row: Row = book.balance._asdict() | {"dv01": book.rate_risk and book.rate_risk.dv01}
    if horizon := book.horizon:
        row["horizon"] = horizon.days
        row["horizon_value_at_risk_99"] = horizon.value_at_risk_99
        row["horizon_expected_shortfall_975"] = horizon.expected_shortfall_975
    if against := book.benchmark:
        names = ("beta", "tracking_error", "relative_value_at_risk")
        row |= {"benchmark": against.symbol} | {name: getattr(against, name) for name in names}
    return {name: figure for name, figure in row.items() if figure is not None}


def limits(uses: Sequence[LimitUse]) -> list[Row]:
    return [
        {
            "date": use.day,
            "limit": limit_name(use.limit)
            + f" above {line_in_words(use)}" * bool(use.limit.threshold),
            "figure": use.value,
            "threshold": use.line,
            "limit_unit": " of ".join(filter(None, [use.unit.value, use.per_cent_of])),
            "use": use.use,
            "state": use.state.value,
            "note": use.missing or use.stress,
        }
        for use in uses
    ]


def stress(result: StressResult) -> list[Row]:
    rows: list[Row] = [
        {"scenario": each.name, "stress_pnl": each.pnl, "direct_pnl": each.direct_pnl}
        for each in result.moves
    ]
    rows += [
        {
            "scenario": each.name,
            "stress_pnl": each.peak_to_trough_pnl,
            "start": str(each.peak_to_trough_start),
            "end": str(each.peak_to_trough_end),
            "worst_day_pnl": each.worst_day_pnl,
            "worst_ten_days_pnl": each.worst_ten_days_pnl,
            "implied_share": each.implied_share,
            "implied_from": ", ".join(each.implied_from),
        }
        for each in result.crises
    ]
    rows += [{"scenario": name, "note": why} for name, why in result.untested.items()]
    return [{"date": result.day} | row for row in rows]


def groups(book: Book, result: StressResult | None) -> list[Row]:
    """With each one's part of the worst crisis."""
    worst = result.worst_crisis if result else None
    losses = {(each.by, each.name): each.pnl for each in worst.groups} if worst else {}
    return [
        {"date": book.day, "group": f"{column}: {each.name}"}
        | asdict(each)
        | {"stress_pnl": losses.get((column, each.name)), "scenario": worst and worst.name}
        for column in book.breakdowns
        for each in book.by(column)
    ]


def trades(book: Book) -> list[Row]:
    return [
        {
            "date": book.day,
            "position": each.symbol,
            "action": each.action,
            "value_before": each.value_before,
            "value_after": each.value,
            "added_value_at_risk_99": each.value_at_risk_99,
        }
        for each in book.trades
    ]


def positions(book: Book, first: date) -> Iterator[list[Row]]:
    """For each watched day, those held through it. Their P&L adds up to the day's."""
    recorded = book.analysis.recorded if isinstance(book.analysis, RecordedAnalysis) else ()
    for day in (each for each in recorded if each.day >= first):
        if (held := book.revalued(day.day)) is None:
            yield [{"date": day.day, "position": "(no longer priced)", "pnl": day.pnl}]
            continue
        rows: list[Row] = []
        for name, each in held.positions.items():
            quantities, line = [one.line.quantity for one in each.holdings], each.line
            is_rate = (
                not (line.is_currency or line.is_option) and each.value and not each.gross_value
            )
            rows.append(
                {
                    "position": name,
                    "quantity": sum(quantities) if all(quantities) else None,
                    "dv01" if is_rate else "value": each.value,
                    "pnl": float(each.pnl(held.returns)),
                    "currency_pnl": float(each.currency_pnl(held.returns)),
                }
            )
        if implied := held.implied_pnl:
            rows.append({"position": "(implied)", "pnl": implied})
        yield [row | {"date": day.day, "nav": day.forecast.nav} for row in rows]

"""The latest figures, for a terminal."""

import math
from collections.abc import Iterable, Sequence

from rich.console import Group
from rich.table import Table

from volmon import text
from volmon.analysis.daily import PROVISIONAL_DAYS
from volmon.analysis.shocks import Shock
from volmon.market.identity import Market
from volmon.report.units import Units
from volmon.risk.outlook import Outlook
from volmon.view import MonitorView

_RECENT_SHOCKS = 5


def plain_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def overview_cells(figures: Outlook, *, simulated: bool = False) -> dict[str, str]:
    """One market's row among several, by heading."""
    units = Units(figures.exposure)
    cells = {
        "Date": str(figures.day),
        "Return": text.move(figures.log_return) + (" !" if figures.shock else ""),
        "Volatility": text.percent(figures.annualized_volatility),
        "99% VaR": units.exposed_loss(figures.value_at_risk_99),
    }
    if simulated:
        ten_days = figures.horizon.ten_day_value_at_risk_99
        cells["10-day VaR"] = units.exposed_loss(ten_days)
    return cells | {"Regime": figures.regime, "Health": figures.zone}


def overview(rows: Sequence[dict[str, str]]) -> Group:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = ([row.get(heading, text.NO_VALUE) for heading in headings] for row in rows)
    key = "Volatility is annualized; VaR is the next day's loss; ! marks a shock."
    return Group(plain_table(headings, cells), key)


def monitor_overview(view: MonitorView) -> Group:
    return overview(
        [
            {"Market": each.market.name, "Data": each.feed.state}
            | (overview_cells(each.outlook) if each.outlook else {})
            for each in view.markets
        ]
    )


def summary(market: Market, figures: Outlook, *, simulated: bool) -> Group:
    """One market in full."""
    analysis = figures.analysis
    provisional = f" (provisional: under {PROVISIONAL_DAYS} days)" if figures.provisional else ""
    title = (
        f"{text.one_line(market.name)}: {text.count(len(analysis.table), 'day')}, "
        f"{analysis.table.index[0].date()} to {figures.day}, "
        f"{analysis.model.name} model{provisional}"
    )
    rows = [*_today(figures), *_ahead(figures, simulated), *_shocks(analysis.shocks)]
    return Group(title, "", plain_table(("", ""), rows))


def _today(figures: Outlook) -> list[tuple[str, str]]:
    def with_interval(name: str) -> str:
        value, low, high = (
            text.percent(getattr(figures, name + end)) for end in ("", "_low", "_high")
        )
        return f"{value} a year (90% interval {low} to {high})"

    rows = [
        (
            "Last return",
            " ".join([text.move(figures.log_return), figures.shock, figures.data_note]),
        ),
        ("Volatility", with_interval("annualized_volatility")),
        ("Weights", figures.analysis.weights_in_words),
        ("Drift", with_interval("annualized_drift")),
        ("Health", figures.health_line),
    ]
    if figures.regime:
        rank = f"volatility is above {text.percent(figures.percentile)} of earlier days"
        rows.insert(2, ("Regime", f"{figures.regime}; {rank}"))
    return rows


def _ahead(figures: Outlook, simulated: bool) -> list[tuple[str, str]]:
    units = Units(figures.exposure)
    loss, next_day = units.exposed_loss, map(units.risk, figures.risks)
    what_if = (
        f"{text.move(math.log1p(move), 0)} → {text.percent(volatility)}"
        for move, volatility in figures.what_if.items()
    )
    rows = [("Next day", "\n".join(next_day))]
    if simulated:
        horizon = figures.horizon
        ten_days = (
            f"99% VaR {loss(horizon.ten_day_value_at_risk_99)}, "
            f"97.5% ES {loss(horizon.ten_day_expected_shortfall_975)}"
        )
        term = (f"{days}d {text.percent(value)}" for days, value in horizon.term_structure.items())
        rows += [("Next 10 days", ten_days), ("Term structure", ", ".join(term))]
    return [
        *rows,
        ("If tomorrow is", ", ".join(what_if)),
        ("Shock chance", f"{text.percent(figures.shock_chance)} within five days"),
    ]


def _shocks(shocks: Sequence[Shock]) -> list[tuple[str, str]]:
    lines = [
        f"{shock.day} {text.move(shock.move if shock.within_day else shock.log_return)}"
        f"{' within the day' if shock.within_day else ''}, {shock.severity}: {shock.rarity_words}"
        for shock in reversed(shocks[-_RECENT_SHOCKS:])
    ]
    return [("Latest shocks", "\n".join(lines) or "none")]

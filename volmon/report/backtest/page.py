"""report.html: one file, with its charts inside."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from volmon import text
from volmon.analysis.settings import DEFAULT_DISCOUNT
from volmon.evaluation.comparison import VOLMON
from volmon.evaluation.coverage import SIGNIFICANCE
from volmon.evaluation.crises import CrisisRecord
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.results import Results
from volmon.evaluation.scores import CONFIDENCE_SET_SIZE, SCORES
from volmon.market.kinds import BASIS_POINTS, SeriesKind
from volmon.report.backtest import charts, export, wording
from volmon.report.backtest.verdict.paragraphs import verdict
from volmon.report.charts import market_chart
from volmon.report.templating import data_url, render
from volmon.report.units import Units
from volmon.version import VERSION

_RULE_TITLES = {
    "volmon": "volmon",
    "fixed_percentage": "Fixed size of move",
    "riskmetrics_z": "RiskMetrics z-score",
}
# Its unit, the factor into that, and the decimals.
_QUANTILE_LOSS_UNITS = {
    SeriesKind.PRICE: ("bp", 10_000, 3),
    SeriesKind.VOLATILITY_INDEX: ("bp", 10_000, 3),
    SeriesKind.RATE: ("bp", BASIS_POINTS, 4),
    SeriesKind.PORTFOLIO: ("money", 1, 2),
}
_RUN_UP = timedelta(days=30)  # shown before a crisis, for contrast


@dataclass(frozen=True)
class _Picture:
    title: str
    png: bytes

    @property
    def url(self) -> str:
        return data_url(self.png)


@dataclass(frozen=True)
class _CrisisSection:
    title: str
    rows: list[tuple[MarketBacktest, CrisisRecord]]
    pictures: list[_Picture]


def report_html(results: Results) -> str:
    detailed = [market for market in results.markets if market.market.symbol in results.details]
    return render(
        "backtest/report.html",
        results=results,
        detailed=[(market, _market_pictures(results, market)) for market in detailed],
        crises=list(_crisis_sections(results, detailed)),
        across_pictures=_across_pictures(results),
        settings=export.settings(results),
        data_sha256=export.data_sha256(results),
        libraries=export.library_versions(),
        version=VERSION,
        verdict=verdict(results),
        wording=wording,
        is_infinite=math.isinf,
        titles=wording.TITLES,
        units_of=lambda market: Units(market.exposure),
        quantile_loss_units=_QUANTILE_LOSS_UNITS,
        rule_titles=_RULE_TITLES,
        scores=SCORES,
        significance=SIGNIFICANCE,
        confidence_set_size=CONFIDENCE_SET_SIZE,
        signed=text.signed,
        p_value=text.p_value,
        number=text.number,
    )


def _market_pictures(results: Results, market: MarketBacktest) -> list[_Picture]:
    detail = results.details[market.market.symbol]
    pictures = [
        _Picture(
            "A rising line means that volmon was forecasting better than that peer.",
            charts.cumulative_advantage_chart(detail),
        ),
        _Picture(
            "Flat is right. Tall bars at the ends mean more extreme days than forecast.",
            charts.pit_chart(detail),
        ),
        _Picture(
            "A sound model averages 2.5 breaches and is yellow about a tenth of the time.",
            charts.breaches_chart(detail, results.plan.catalogue, market.market.region),
        ),
    ]
    if detail.by_discount is None:
        return pictures
    caption = (
        f"A higher discount is a longer memory. The filters in the tables use {DEFAULT_DISCOUNT}."
    )
    chart = charts.discount_chart(detail.by_discount, detail.log_scores[VOLMON].mean())
    return [*pictures, _Picture(caption, chart)]


def _across_pictures(results: Results) -> list[_Picture]:
    contagion = results.across and results.across.contagion
    if not contagion or not contagion.reliability:
        return []
    caption = "Reliability: points on the line mean that the chances can be taken at face value."
    return [_Picture(caption, charts.reliability_chart(contagion))]


def _crisis_sections(results: Results, markets: list[MarketBacktest]) -> Iterator[_CrisisSection]:
    """Each crisis charts the market that it hit hardest; one that was asked for charts them all."""
    by_name: dict[str, list[tuple[MarketBacktest, CrisisRecord]]] = {}
    for market in markets:
        for record in market.crises:
            by_name.setdefault(record.name, []).append((market, record))
    for rows in sorted(by_name.values(), key=lambda rows: rows[0][1].first_day):
        hardest = min(rows, key=_least_hit)
        charted = rows if results.plan.crisis else [hardest]
        alone = len(by_name) == len(charted) == 1
        pictures = [_crisis_picture(results, *row, wide=alone) for row in charted]
        yield _CrisisSection(rows[0][1].title, rows, pictures)


def _least_hit(row: tuple[MarketBacktest, CrisisRecord]) -> tuple[bool, bool, float]:
    """Prices with a region come first: Bitcoin's worst day seldom has to do with the crisis."""
    market, record = row
    is_unrelated = market.market.region is None or market.market.kind is not SeriesKind.PRICE
    return is_unrelated, record.shocks == 0, -record.worst_loss.loss


def _crisis_picture(
    results: Results, market: MarketBacktest, record: CrisisRecord, *, wide: bool
) -> _Picture:
    chart = market_chart(
        market.market,
        results.details[market.market.symbol].analysis,
        results.plan.catalogue,
        first=record.first_day - _RUN_UP,
        last=record.last_day,
        wide=wide,
    )
    caption = f"{record.title}, {record.first_day} to {record.last_day}, with the month before."
    return _Picture(caption, chart)

"""Many series as one output, a part at a time, so that memory does not grow with their number."""

from collections.abc import Iterable, Iterator

import pandas as pd

from volmon.analysis.daily import MarketAnalysis
from volmon.market.identity import Market
from volmon.report.summary import overview_cells
from volmon.report.tables import daily_csv, daily_json
from volmon.risk.exposure import Exposure
from volmon.risk.outlook import outlook
from volmon.text import one_line


def overview_row(
    market: Market, analysis: MarketAnalysis, *, exposure: float | None, simulated: bool
) -> dict[str, str]:
    cells = overview_cells(outlook(analysis, Exposure(market.kind, exposure)), simulated=simulated)
    return {"Market": one_line(market.symbol)} | cells


def csv_part(market: Market, analysis: MarketAnalysis) -> str:
    return daily_csv(_with_symbol(market, analysis))


def json_part(market: Market, analysis: MarketAnalysis) -> str:
    return daily_json(_with_symbol(market, analysis))


def joined_csv(parts: Iterable[str]) -> Iterator[str]:
    for position, part in enumerate(parts):
        yield part.partition("\n")[2] if position else part


def joined_json(parts: Iterable[str]) -> Iterator[str]:
    yield "["
    for position, part in enumerate(parts):
        yield ("," if position else "") + part.strip()[1:-1]
    yield "]\n"


def _with_symbol(market: Market, analysis: MarketAnalysis) -> pd.DataFrame:
    return analysis.table.assign(symbol=market.symbol)

"""Many series as one output, a part at a time, so that memory does not grow with their number."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from volmon.analysis.daily import Analysis
from volmon.market.identity import Market
from volmon.report.summary import overview_cells
from volmon.report.tables import daily_csv, daily_json
from volmon.risk.instruments import Exposure
from volmon.risk.outlook import outlook
from volmon.risk.published import published_table, shared_headings
from volmon.text import one_line


@dataclass(frozen=True)
class Parts:
    """One series' part of each format."""

    levels: Sequence[float]
    simulated: bool
    exposures: Sequence[Exposure]
    """One for each kind of series among them all, since a CSV has one row of headings."""

    def row(self, market: Market, analysis: Analysis, exposure: Exposure) -> dict[str, str]:
        figures = outlook(analysis, exposure, self.levels)
        cells = overview_cells(figures, simulated=self.simulated, risks=figures.risks)
        return {"Market": one_line(market.symbol)} | cells

    def csv(self, market: Market, analysis: Analysis, exposure: Exposure) -> str:
        headings = shared_headings(analysis.table, self.exposures, self.levels)
        table = published_table(analysis, exposure, self.levels).reindex(columns=headings)
        return daily_csv(table.assign(symbol=market.symbol))

    def json(self, market: Market, analysis: Analysis, exposure: Exposure) -> str:
        table = published_table(analysis, exposure, self.levels)
        return daily_json(table.assign(symbol=market.symbol))


def joined_csv(parts: Iterable[str]) -> Iterator[str]:
    for position, part in enumerate(parts):
        yield part.partition("\n")[2] if position else part


def joined_json(parts: Iterable[str]) -> Iterator[str]:
    yield "["
    for position, part in enumerate(parts):
        yield ("," if position else "") + part.strip()[1:-1]
    yield "]\n"

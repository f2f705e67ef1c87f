"""Series analysed on their own, with no state."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from volmon.analysis.daily import MarketAnalysis, analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.errors import InputError
from volmon.market.identity import Market
from volmon.sources.choosing import SourceLike
from volmon.sources.options import ReadOptions
from volmon.workflows.loading import LoadedSeries, load_series
from volmon.workflows.parallel import Outcome, map_sources

Output = TypeVar("Output")


@dataclass(frozen=True)
class Request:
    """How to read and analyse each series."""

    options: ReadOptions
    calendar: str | None
    model: ModelSettings
    shocks_per_year: float
    lead: MarketAnalysis | None = None

    def analyze(self, source: SourceLike) -> tuple[LoadedSeries, MarketAnalysis]:
        series = load_series(source, self.options, self.calendar)
        return series, analyze_market(series.checked, self.model, self.shocks_per_year, self.lead)


def analyze_lead(source: "SourceLike | None", model: ModelSettings) -> MarketAnalysis | None:
    if source is None:
        return None
    try:
        return analyze_market(load_series(source).checked, model)
    except InputError as error:
        raise InputError(f"the lead: {error}") from None


@dataclass(frozen=True)
class Rendered(Generic[Output]):
    """All that is kept of one series among many."""

    market: Market
    note: str
    output: Output


def analyze_many(
    sources: Sequence[str], request: Request, render: Callable[[Market, MarketAnalysis], Output]
) -> Iterator[Outcome[Rendered[Output]]]:
    """In the order of `sources`. `render` runs in the worker, so that little comes back."""
    waiting = {}
    position = 0
    for outcome in map_sources(partial(_rendered, request, render), sources):
        waiting[outcome.position] = outcome
        while position in waiting:
            yield waiting.pop(position)
            position += 1


def _rendered(
    request: Request, render: Callable[[Market, MarketAnalysis], Output], source: str
) -> Rendered[Output]:
    series, analysis = request.analyze(source)
    return Rendered(series.market, series.summary, render(series.market, analysis))

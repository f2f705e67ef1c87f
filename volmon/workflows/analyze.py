"""Series analysed on their own, with no state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

import pandas as pd

from volmon.analysis.daily import Analysis, analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.cores import Outcome, map_sources
from volmon.errors import InputError
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.risk.instruments import Exposure, stated_exposure
from volmon.sources.announcements import Place
from volmon.sources.choosing import SourceLike, Sources
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.workflows.diary import Diary, Given
from volmon.workflows.loading import LoadedSeries, load_series

Output = TypeVar("Output")


def as_day(as_of: date | str | None) -> date | None:
    try:
        return pd.Timestamp(as_of).date() if as_of else None
    except ValueError:
        raise InputError(f"as_of must be a date such as 2008-09-15, got {as_of!r}") from None


@dataclass(frozen=True, eq=False)
class Analyzed:
    series: LoadedSeries
    analysis: Analysis
    exposure: Exposure
    misfit: str
    """Why an amount that was given does not value this series, if it does not."""


@dataclass(frozen=True)
class Request:
    """How to read, analyse and value each series."""

    options: ReadOptions
    calendar: str | None
    model: ModelSettings
    shocks_per_year: float
    as_of: date | None = None
    exposure: float | None = None
    dv01: float | None = None
    lead: Analysis | None = None
    diary: Diary = field(default_factory=Diary)
    earnings: Place | None = None

    def announcing(
        self, announcements: Given, earnings: str | Path | None, sources: int = 1
    ) -> Self:
        diary, own = Diary.given(announcements, earnings, sources)
        return replace(self, diary=diary, earnings=own)

    def led_by(self, source: "SourceLike | None") -> Self:
        if source is None:
            return self
        try:
            series = load_series(source, as_of=self.as_of, diary=self.diary)
            lead = analyze_market(series.checked, self.model)
        except InputError as error:
            raise InputError(f"the lead: {error}") from None
        return replace(self, lead=lead)

    def analyze(self, source: "SourceLike | MarketSettings") -> Analyzed:
        series = load_series(
            source,
            self.options,
            self.calendar,
            as_of=self.as_of,
            diary=self.diary,
            earnings=self.earnings,
        )
        exposure = self._exposure_to(series.market.kind)
        analysis = analyze_market(
            series.checked, self.model, self.shocks_per_year, self.lead, exposure.tail
        )
        misfit = ""
        if exposure.amount is None and self.exposure is not None:
            misfit = "an exposure cannot value a rate; give its dv01 (--dv01)"
        elif exposure.amount is None and self.dv01 is not None:
            misfit = "a dv01 values only a rate; give --kind rate, or an exposure"
        return Analyzed(series, analysis, exposure, misfit)

    def exposures(self, sources: Sequence[str]) -> list[Exposure]:
        """The position in each kind of series among these, without reading any."""
        kinds, chooser = set(), Sources()
        for source in sources:
            with suppress(InputError):  # which is reported when that source is read
                kinds.add(chooser.identify(source, self.options, self.calendar)[0].kind)
        return [self._exposure_to(kind) for kind in SeriesKind if kind in kinds]

    def _exposure_to(self, kind: SeriesKind) -> Exposure:
        return stated_exposure(kind, self.exposure, self.dv01)


@dataclass(frozen=True)
class Rendered(Generic[Output]):
    """All that is kept of one series among many."""

    note: str
    output: Output


Render = Callable[[Market, Analysis, Exposure], Output]


def analyze_many(
    sources: Sequence[str], request: Request, render: Render[Output]
) -> Iterator[Outcome[Rendered[Output]]]:
    """In the order of `sources`. `render` runs in the worker, so that little comes back."""
    waiting = {}
    position = 0
    for outcome in map_sources(partial(_rendered, request, render), sources):
        waiting[outcome.position] = outcome
        while position in waiting:
            yield waiting.pop(position)
            position += 1


def _rendered(request: Request, render: Render[Output], source: str) -> Rendered[Output]:
    done = request.analyze(source)
    note = "; ".join(filter(None, [done.series.summary, done.series.notice, done.misfit]))
    return Rendered(note, render(done.series.market, done.analysis, done.exposure))

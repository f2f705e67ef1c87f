"""The series that a backtest was given, described so that a worker can load each itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from volmon.errors import InputError
from volmon.sources.announcements import Place
from volmon.sources.choosing import SourceLike, source_label
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.sources.watched import as_watched
from volmon.workflows.diary import Diary
from volmon.workflows.loading import LoadedSeries, expand_sources, load_series


@dataclass(frozen=True, eq=False)
class GivenSeries:
    """One series to load. `label` is what the user would call it."""

    label: str
    source: "SourceLike | MarketSettings"
    options: ReadOptions
    calendar: str | None = None
    region: str | None = None
    name: str | None = None
    diary: Diary | None = None
    earnings: Place | None = None

    def load(self, history_from: date | None) -> LoadedSeries:
        loaded = load_series(
            self.source,
            self.options,
            self.calendar,
            name=self.name,
            history_from=history_from,
            diary=self.diary,
            earnings=self.earnings,
        )
        market = replace(loaded.market, region=self.region or loaded.market.region)
        return replace(loaded, market=market)


def given_series(
    sources: "SourceLike | Iterable[SourceLike] | Mapping[str, SourceLike]",
    options: ReadOptions,
    calendar: str | None,
    region: str | None,
    watched: Sequence[MarketSettings],
) -> list[GivenSeries]:
    def describe(label: str, source: SourceLike, name: str | None = None) -> GivenSeries:
        market = _watched(source, watched, options, calendar)
        return GivenSeries(label, market or source, options, calendar, region, name)

    if isinstance(sources, str | Path | pd.DataFrame | pd.Series):
        sources = [sources]
    series: dict[str, GivenSeries] = {}
    if isinstance(sources, Mapping):
        series = {
            str(name): describe(str(name), one, name=str(name)) for name, one in sources.items()
        }
    else:
        for position, one in enumerate(sources, start=1):
            if isinstance(one, str | Path):
                series |= {
                    found: describe(source_label(found), found) for found in expand_sources([one])
                }
            else:
                series[f"series {position}"] = describe(f"series {position}", one)
    if not series:
        raise InputError("found no price files to test; name files, or a folder that holds some")
    return list(series.values())


def lead_series(
    lead: "SourceLike | None", series: list[GivenSeries], watched: Sequence[MarketSettings]
) -> GivenSeries | None:
    """One of the tested series, read as that is; or else another, with no options but its own."""
    if lead is None:
        return None
    label = source_label(str(lead)) if isinstance(lead, str | Path) else "lead"
    same = (one for one in series if one.source is lead or one.label == label)
    source = _watched(lead, watched, ReadOptions(), None) or lead
    name = "lead" if label == "lead" else None
    return next(same, GivenSeries(label, source, ReadOptions(), name=name))


def _watched(
    source: SourceLike,
    markets: Sequence[MarketSettings],
    options: ReadOptions,
    calendar: str | None,
) -> MarketSettings | None:
    is_named = isinstance(source, str | Path)
    return as_watched(str(source), markets, options, calendar) if is_named else None

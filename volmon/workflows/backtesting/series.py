"""The series that a backtest was given, described so that a worker can load each itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from volmon.errors import InputError
from volmon.sources.choosing import SourceLike
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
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

    def load(self, history_from: date | None) -> LoadedSeries:
        loaded = load_series(
            self.source, self.options, self.calendar, name=self.name, history_from=history_from
        )
        market = replace(loaded.market, region=self.region or loaded.market.region)
        return replace(loaded, market=market)


def given_series(
    sources: "SourceLike | Iterable[SourceLike] | Mapping[str, SourceLike]",
    options: ReadOptions,
    calendar: str | None,
    region: str | None,
) -> list[GivenSeries]:
    describe = partial(GivenSeries, options=options, calendar=calendar, region=region)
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
                series |= {found: describe(found, found) for found in expand_sources([one])}
            else:
                series[f"series {position}"] = describe(f"series {position}", one)
    if not series:
        raise InputError("found no price files to test; name files, or a folder that holds some")
    return list(series.values())


def lead_series(lead: "SourceLike | None", series: list[GivenSeries]) -> GivenSeries | None:
    """One of the tested series, read as that is; or else another, which needs no options."""
    if lead is None:
        return None
    label = str(lead) if isinstance(lead, str | Path) else "lead"
    same = (one for one in series if one.source is lead or one.label == label)
    return next(
        same, GivenSeries(label, lead, ReadOptions(), name="lead" if label == "lead" else None)
    )

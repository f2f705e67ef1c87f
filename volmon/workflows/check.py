"""An account of one source: what was read, how, and what was wrong with it."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from volmon import text
from volmon.errors import VolmonError
from volmon.market.kinds import SeriesKind
from volmon.sources.choosing import Sources
from volmon.sources.settings import MarketSettings, SourceSettings
from volmon.sources.source import Skipped
from volmon.workflows.loading import LoadedSeries

_WIDTH = 96


def describe_source(loaded: LoadedSeries, watched: MarketSettings | None) -> str:
    """Plain text that accounts for every row which did not become an undoubted bar."""
    market = loaded.market
    facts = [
        ("Source", loaded.label),
        *([("Options", f"those of {market.symbol} in the config")] if watched else []),
        *loaded.reading.understood,
        *([("Kind", market.kind)] if market.kind is not SeriesKind.PRICE else []),
        ("Calendar", market.calendar or "none, so consecutive rows are consecutive days"),
        *_extent(loaded),
        ("Checks", loaded.summary or "no bar was dropped or doubted"),
        *([("Fallback", _tried(watched.fallback))] if watched and watched.fallback else []),
    ]
    sections = [
        [f"{label:<10}{text.one_line(words)}" for label, words in facts],
        [_skipped_rows(rows) for rows in loaded.reading.skipped],
        list(_findings(loaded)),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _tried(fallback: SourceSettings) -> str:
    """A fallback is seldom asked, so a fault in it would otherwise show on the worst day."""
    source = Sources()(fallback)
    try:
        closes = source.read().bars["close"].dropna()
    except VolmonError as error:
        return f"fails: {error}"
    return f"{source.label}; last {text.price(closes.iloc[-1])} on {closes.index[-1]:%Y-%m-%d}"


def _extent(loaded: LoadedSeries) -> Iterator[tuple[str, str]]:
    bars = loaded.checked.frame
    if bars.empty:
        yield "Bars", "none"
        return
    first, last = (f"{bars.index[row]:%Y-%m-%d}" for row in (0, -1))
    ranged = int(bars["has_range"].sum())
    yield "Bars", f"{len(bars):,} from {first} to {last}, {ranged:,} with a range"
    yield (
        "Closes",
        f"first {text.price(bars['close'].iloc[0])}, last {text.price(bars['close'].iloc[-1])}",
    )
    if awaited := loaded.checked.awaited:
        yield "Awaited", f"{awaited}, whose close will be the next bar's open"
    yield "Year", f"{bars['days_per_year'].iloc[-1]:.0f} trading days"


def _skipped_rows(skipped: Skipped) -> str:
    heading = f"Skipped {text.count(len(skipped.numbers), skipped.row_word)}: {skipped.reason}"
    return _with_runs(heading, skipped.numbers, [str(number) for number in skipped.numbers])


def _findings(loaded: LoadedSeries) -> Iterator[str]:
    """One entry for each thing that was said, with all the days it was said of."""
    days_of: dict[tuple[str, str], list[date]] = defaultdict(list)
    for finding in loaded.checked.findings:
        days_of["Dropped" if finding.dropped else "Doubted", finding.note].append(finding.day)
    row_of = {day.date(): row for row, day in enumerate(loaded.reading.bars.index.unique())}
    for (verdict, note), days in days_of.items():
        if len(days) == 1:
            yield f"{verdict} {days[0]}: {note}"
        else:
            heading = f"{verdict} {text.count(len(days), 'bar')}: {note}"
            yield _with_runs(heading, [row_of[day] for day in days], [str(day) for day in days])


def _with_runs(heading: str, rows: Sequence[int], names: Sequence[str]) -> str:
    """The heading over the rows' names, with consecutive rows as first..last."""
    runs = np.split(np.array(names), np.flatnonzero(np.diff(rows) > 1) + 1)
    places = ", ".join(run[0] if len(run) == 1 else f"{run[0]}..{run[-1]}" for run in runs)
    lines = textwrap.wrap(places, _WIDTH, break_on_hyphens=False)
    return "\n    ".join([heading, *lines])

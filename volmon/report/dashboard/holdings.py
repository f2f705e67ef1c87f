"""What only a portfolio's page has: its positions' risk, and their correlations through time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from volmon.portfolios.attribution import PositionRisk
from volmon.portfolios.book import Book
from volmon.report.dashboard.chart_data import Chart, Colour, Layer, Pane

_MOST_MAPPED = 12
_PAIR_COLOURS: tuple[Colour, ...] = ("blue", "orange", "ink")


@dataclass(frozen=True)
class CorrelationMap:
    symbols: Sequence[str]
    now: list[list[float]]
    history: dict[str, list[int | None]]
    """By month end and today: each pair's, in hundredths and in the order of `combinations`."""
    chart: Chart


def largest_first(book: Book) -> list[PositionRisk]:
    return sorted(book.positions, key=lambda position: -abs(position.contribution))


def correlation_map(book: Book) -> CorrelationMap | None:
    """Among the markets that matter most to the VaR, and then the currencies."""
    matrix = book.correlations
    ranked = dict.fromkeys([*(position.symbol for position in largest_first(book)), *matrix.index])
    symbols = [symbol for symbol in ranked if symbol in matrix.index][:_MOST_MAPPED]
    if len(symbols) < 2:
        return None
    pairs, now = list(combinations(symbols, 2)), matrix.loc[symbols, symbols].to_numpy()
    history = book.correlation_history(pairs).dropna(how="all")
    if history.empty:
        return None
    months = history.index.to_numpy().astype("datetime64[M]")
    month_ends = history[np.append(months[1:] != months[:-1], True)].copy()
    month_ends.iloc[-1] = now[np.triu_indices(len(symbols), 1)]
    hundredths = [
        [None if math.isnan(value) else round(100 * value) for value in row]
        for row in month_ends.to_numpy().tolist()
    ]
    days = pd.DatetimeIndex(month_ends.index).strftime("%Y-%m-%d")
    by_day = dict(zip(days, hundredths, strict=True))
    return CorrelationMap(symbols, now.tolist(), by_day, _pairs_chart(book, pairs))


def _pairs_chart(book: Book, mapped: Sequence[tuple[str, str]]) -> Chart:
    """The pairs that have added most risk, or else those of the largest positions."""
    riskier = [(pair.first, pair.second) for pair in book.riskier_pairs]
    pairs = list({frozenset(pair): pair for pair in (*riskier, *mapped)}.values())
    history = book.correlation_history(pairs[: len(_PAIR_COLOURS)]).dropna(how="all")
    layers = [
        Layer(" and ".join(pair), "line", colour, history[pair], signed=True)
        for pair, colour in zip(pairs, _PAIR_COLOURS, strict=False)
    ]
    return Chart(history.index, [Pane("Correlation", 220, layers, "", scale=(-1.02, 1.02))])

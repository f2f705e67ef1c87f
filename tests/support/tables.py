"""Bars written out as price files, and read back."""

import pandas as pd

from tests.support.prices import random_bars
from volmon.prices.bars import PRICE_COLUMNS
from volmon.sources.files import read_file
from volmon.sources.options import ReadOptions

# Six weeks across a new year, with prices on both sides of 1,000.
BARS = (random_bars(30, seed=3, start="2023-12-04") * 10).round(2)
CLOSES = BARS[["close"]]


def written(header, row, bars=BARS):
    """The header over one line for each bar.

    `row` is a format with d (the day), o, h, l, c (its prices), n (its number from 1), and
    s (its midnight in Unix seconds).
    """
    lines = [
        row.format(d=day, o=bar.open, h=bar.high, l=bar.low, c=bar.close, n=n, s=day.value // 10**9)
        for n, (day, bar) in enumerate(bars.iterrows(), start=1)
    ]
    return "\n".join([header, *lines] if header else lines) + "\n"


def read_text(folder, text, encoding="utf-8", prefer_symbol=None, **options):
    path = folder / "prices.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return read_file(path, ReadOptions.of(**options), prefer_symbol=prefer_symbol)


def assert_bars(reading, expected):
    """Exactly these days and prices, apart from placeholder rows and absent columns."""
    bars = reading.bars[PRICE_COLUMNS].dropna(how="all").dropna(how="all", axis="columns")
    pd.testing.assert_frame_equal(
        bars, expected, check_exact=True, check_freq=False, check_index_type=False
    )

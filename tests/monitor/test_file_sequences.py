"""Whatever is saved over a market's file, the right one puts everything right."""

import numpy as np
import pandas as pd
import pytest

from tests.support.desk import sp500
from volmon.prices.ledger.revisions import in_use, series_of
from volmon.sources.samples import read_sample
from volmon.store.state import open_snapshot

pytestmark = pytest.mark.usefixtures("undrawn")

RIGHT = sp500()["2008-01":"2008-10"].round(2)
OTHERS = [read_sample("sample:nasdaq")["2007":"2008"].round(2), (RIGHT[::-1] / 900).round(4)]
OTHERS[1].index = RIGHT.index
FIRST, LAST = "2008-09-05", "2008-10-03"


def some_file(rng, day):
    """The text of a good, rolling, truncated, stray-dated or wrong file, as saved on `day`."""
    bars, rows = RIGHT[:day], rng.choice([1, 2, 5, 20, 999])
    match rng.choice(["good", "rolling", "truncated", "stray", "wrong"]):
        case "rolling":
            bars = bars.tail(rows)
        case "truncated":
            text = bars.to_csv()
            return text[: rng.integers(len(text) // 2, len(text))]
        case "stray":
            bars = bars.tail(max(rows, 5))
            typed = bars.index[-rng.integers(1, 6)]
            bars = bars.rename({typed: typed.replace(year=rng.choice([1899, 2007, 2080]))})
        case "wrong":
            bars = OTHERS[rng.integers(2)][:day].tail(rows)
    return bars.to_csv()


def outcome(desk):
    """The stored bars, and the days whose last word is that they were shocks."""
    verdicts = {a.day: a.kind for a in desk.alerts() if a.kind in ("shock", "correction")}
    return desk.stored(), {day for day, kind in verdicts.items() if kind == "shock"}


@pytest.fixture(scope="module")
def clean():
    """Filled by the first test that needs it."""
    return []


@pytest.mark.parametrize("seed", range(6))
def test_any_files_that_end_with_the_right_one_give_a_clean_run_s_result(desk, clean, seed):
    def run_through(texts):
        for day, text in {FIRST: RIGHT.to_csv(), **texts, LAST: RIGHT.to_csv()}.items():
            (desk.folder / "prices.csv").write_text(text)
            desk.run(day)
        return outcome(desk)

    desk.configure()
    if not clean:
        clean += run_through({})
        desk.database.unlink()
    rng = np.random.default_rng(seed)
    days = np.sort(rng.choice(RIGHT[FIRST:LAST].index[1:-1].astype(str), 7, replace=False))

    bars, shocks = run_through({day: some_file(rng, day) for day in days.tolist()})

    pd.testing.assert_frame_equal(bars, clean[0])
    assert shocks == clean[1] != set()
    with open_snapshot(desk.database.parent) as store:
        replayed = series_of(in_use(store.prices.revisions("^GSPC")))
        pd.testing.assert_frame_equal(store.prices.bars("^GSPC"), replayed, check_freq=False)

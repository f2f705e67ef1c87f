"""How the store grows, and how long it takes to load.

python benchmarks/stored_prices.py [--load-only]
"""

import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from tests.support.prices import random_bars
from volmon.config import load_config
from volmon.market.timetable import Moment
from volmon.prices.ledger.revisions import Change, Revision, Use, as_stored
from volmon.store.database import DATABASE_NAME
from volmon.store.state import open_store
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.run import monitor

YEAR = 261  # weekdays
DIVIDEND = 0.993


def measure_growth(folder):
    """A share's file, adjusted for each dividend and rounded to the cent, as vendors give it."""
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump({"markets": [{"symbol": "ACME", "file": "acme.csv"}]}))
    config, bars = load_config(path), random_bars(31 * YEAR, start="1990-01-01")
    sizes = []
    for number, day in enumerate(bars.index[-YEAR - 1 :]):
        if number % (YEAR // 4) == 30:
            bars.loc[bars.index < day] *= DIVIDEND
        bars[:day].round(2).to_csv(folder / "acme.csv")
        with open_store(config.state_dir) as store:
            moment = Moment(datetime.now(UTC), day.date())
            result = monitor(config, store, moment, live_prices(None), [], dashboard=False)
            error = (store.prices.bars("ACME")["close"] - bars[:day]["close"]).abs().max()
        assert not result.problems, result.problems
        sizes.append((config.state_dir / DATABASE_NAME).stat().st_size)
    print(
        f"30 years: {sizes[0] / 1000:,.0f} kB. After a year of daily runs and four dividends: "
        f"{sizes[-1] / 1000:,.0f} kB, {sizes[-1] / sizes[0]:.2f} times; closes within {error:.3f}"
    )


def measure_loading(folder, revisions):
    symbols, bars = [f"M{number}" for number in range(100)], as_stored(random_bars(35 * YEAR))
    parts = [bars[: len(bars) - revisions + 1]]
    parts += [bars.iloc[[row]] for row in range(len(parts[0]), len(bars))]
    log = tuple(Revision(Use.USED, "file", datetime.now(UTC), Change(part)) for part in parts)
    with open_store(folder) as store, store.transaction():
        for symbol in symbols:
            store.prices.save(symbol, replace(store.prices.load(symbol), bars=bars, unsaved=log))
    started = time.process_time()
    with open_store(folder) as store:
        opened = time.process_time()
        loaded = [store.prices.load(symbol) for symbol in symbols]
    assert all(len(prices.bars) == len(bars) for prices in loaded)
    print(
        f"100 markets of 35 years, {revisions:>3} revisions each: {opened - started:.2f} s of CPU "
        f"to check the file, {time.process_time() - opened:.2f} s to load"
    )


def main():
    for revisions in (1, 500):
        with tempfile.TemporaryDirectory() as folder:
            measure_loading(Path(folder), revisions)
    if "--load-only" not in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            measure_growth(Path(folder))


if __name__ == "__main__":
    main()

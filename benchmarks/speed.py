"""`volmon.analyze()` against arch's walk-forward GJR, and its time and memory as history grows.

python benchmarks/speed.py
"""

import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import volmon
from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.analysis.simulation import simulate
from volmon.evaluation.peers import peer_forecasts
from volmon.prices.checks.check import check_bars
from volmon.sources.samples import read_sample

DAYS = 9_000


def real_bars(days: int) -> pd.DataFrame:
    """The S&P 500 sample's daily moves, repeated to any length without a trend."""
    sample = np.log(read_sample("sample:sp500"))
    moves = sample.sub(sample["close"].shift(), axis="index").iloc[1:]
    moves -= moves["close"].mean()
    moves = moves.iloc[np.arange(days) % len(moves)]
    prices = 1000 * np.exp(moves.add(moves["close"].cumsum() - moves["close"], axis="index"))
    return prices.set_axis(pd.bdate_range(end="2024-12-31", periods=days, name="date"))


def cpu_seconds(work: Callable[[], object], repeat: int) -> float:
    return float(np.median(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat)))


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def race_gjr() -> tuple[float, float]:
    """The CPU seconds of arch's GJR, refitted yearly, and of `volmon.analyze()`."""
    bars = real_bars(DAYS)
    refit = partial(peer_forecasts, check_bars(bars).frame, ["gjr"])
    analyze = partial(volmon.analyze, bars)
    # In turns, so that a busy spell on the machine slows both alike.
    rounds = [(cpu_seconds(refit, repeat=1), cpu_seconds(analyze, repeat=15)) for _ in range(5)]
    refitted, ours = np.median(rounds, axis=0)
    return float(refitted), float(ours)


def main() -> None:
    checked = check_bars(real_bars(DAYS))
    refitted, ours = race_gjr()
    print(f"arch's skew-t GJR refitted yearly, {DAYS:,} days: {refitted * 1000:,.0f} ms")
    print(f"volmon.analyze(), {DAYS:,} days: {ours * 1000:.1f} ms, {refitted / ours:.0f}× faster")

    for days in (DAYS, 3 * DAYS, 10 * DAYS):
        analyze = partial(volmon.analyze, real_bars(days))
        seconds, megabytes = cpu_seconds(analyze, repeat=7), peak_megabytes(analyze)
        print(
            f"{days:>6,} days: {seconds * 1000:5.0f} ms, {megabytes:4.0f} MB "
            f"({seconds / days * 1e6:.1f} µs and {megabytes / days * 1000:.2f} kB a day)"
        )

    for name in ("adaptive", "normal", "laplace"):
        analysis = analyze_market(checked, ModelSettings.of(name=name))
        seconds = cpu_seconds(partial(simulate, analysis), repeat=5)
        print(f"ten-day risk and term structure, {name}: {seconds * 1000:.0f} ms")


if __name__ == "__main__":
    main()

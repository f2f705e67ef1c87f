"""Time and memory for reading prices.

python benchmarks/reading.py
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.sources.files import read_file
from volmon.sources.frames import FrameSource
from volmon.sources.options import ReadOptions
from volmon.sources.tables.limits import MAX_BYTES

DAYS = 10_000


def random_bars(days, seed=0):
    close = 1000 * np.exp(np.cumsum(np.random.default_rng(seed).normal(0, 0.01, days)))
    prices = {"open": close * 1.001, "high": close * 1.01, "low": close * 0.99, "close": close}
    return pd.DataFrame(prices, pd.bdate_range("1985-01-01", periods=days, name="date")).round(2)


def write_long_file(path, rows):
    series = (random_bars(DAYS, n).assign(volume=n, symbol=f"S{n}") for n in range(rows // DAYS))
    pd.concat(series).sort_index(kind="stable").to_csv(path)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def read_long_file(path):
    """CPU seconds, and the memory that reading adds to the process."""
    before, started = peak_megabytes(), time.process_time()
    bars = read_file(path, ReadOptions(symbol="S7")).bars
    measured = time.process_time() - started, peak_megabytes() - before
    assert np.array_equal(bars, random_bars(DAYS, 7))
    return measured


def in_a_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def milliseconds(read, source, repeats=20):
    started = time.process_time()
    for _ in range(repeats):
        with suppress(InputError):
            read(source, ReadOptions())
    return 1000 * (time.process_time() - started) / repeats


def main(folder):
    path = folder / "prices.csv"
    for rows in (100_000, 1_000_000):
        in_a_fresh_process(write_long_file, path, rows)
        seconds, megabytes = in_a_fresh_process(read_long_file, path)
        print(f"long file of {rows:>9,} rows: {seconds:5.2f} s, {megabytes:4.0f} MB")

    bars = random_bars(9_000)
    bars.to_csv(path)
    print(f"9,000 bars from a file: {milliseconds(read_file, path):.0f} ms")
    from_frame = milliseconds(lambda *given: FrameSource(*given).read(), bars)
    print(f"9,000 bars from a DataFrame: {from_frame:.1f} ms")

    for limit, filler, extra in (("size", b"1", 1), ("rows", b"\n", 0), ("cells", b",", 0)):
        path.write_bytes(filler * (MAX_BYTES + extra))
        print(
            f"refusing a file over the limit on {limit}: {milliseconds(read_file, path, 1):.0f} ms"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

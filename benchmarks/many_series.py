"""Time and memory of `volmon backtest --quick` on folders of 25-year series.

    python benchmarks/many_series.py 500 5000

Memory is the peak of the resident sizes of the command and its workers, summed. Linux only.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

DAYS = 25 * 252


def write_series(path: Path, seed: int) -> None:
    """Bars whose volatility wanders and whose tails are heavy, so that there are shocks to find."""
    generator = np.random.default_rng(seed)
    volatility = 0.01 * np.exp(signal.lfilter([0.08], [1, -0.985], generator.normal(size=DAYS)))
    steps = generator.standard_t(4, (DAYS, 8)) * volatility[:, None] / 4
    prices = 1000 * np.exp(steps.cumsum()).reshape(DAYS, 8)
    bars = {
        "open": prices[:, 0],
        "high": prices.max(1),
        "low": prices.min(1),
        "close": prices[:, -1],
    }
    days = pd.bdate_range("2000-01-03", periods=DAYS, name="date")
    pd.DataFrame(bars, days).round(4).to_csv(path)


def resident_megabytes(process: int) -> float:
    """Of a process and all its descendants."""
    folder = Path("/proc") / str(process)
    try:
        pages = int((folder / "statm").read_text().split()[1])
        children = " ".join(file.read_text() for file in folder.glob("task/*/children")).split()
    except OSError:  # it has just ended
        return 0
    own = pages * resource.getpagesize() / 1e6
    return own + sum(resident_megabytes(int(child)) for child in children)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_volmon(*arguments: str) -> tuple[float, float, float]:
    """The command's seconds, its seconds of CPU, and its megabytes at peak."""
    started, cpu_before, peak = time.perf_counter(), cpu_seconds(), 0.0
    command = [sys.executable, "-m", "volmon", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"volmon {arguments[0]} exited with {process.returncode}")
    return time.perf_counter() - started, cpu_seconds() - cpu_before, peak


def measure(series: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        prices, out = Path(scratch, "prices"), Path(scratch, "out")
        prices.mkdir()
        for seed in range(series):
            write_series(prices / f"series{seed:05}.csv", seed)
        arguments = ["backtest", str(prices), "--quick", "--region", "us", "--out", str(out)]
        seconds, cpu, peak = run_volmon(*arguments)
        print(
            f"{series:,} series: {seconds:.1f} s ({1000 * seconds / series:.0f} ms each), "
            f"{cpu:.0f} s of CPU, {peak:,.0f} MB at peak; "
            f"report {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=int, nargs="*", default=[500])
    for number in parser.parse_args().series:
        measure(number)

"""Time and memory of `volmon portfolio` on 25-year series, beside `analyze` of those alone.

    python benchmarks/large_book.py 50 500

Memory is the peak of the resident sizes of the command and its workers, summed. Linux only.
"""

import argparse
import tempfile
from pathlib import Path

from many_series import run_volmon, write_series


def measure(label: str, *arguments: str) -> None:
    seconds, cpu, peak = run_volmon(*arguments)
    print(f"{label}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak:,.0f} MB at peak")


def compare(positions: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        prices, lines = Path(scratch, "prices"), ["symbol,value"]
        prices.mkdir()
        for seed in range(positions):
            write_series(prices / f"{seed}.csv", seed)
            lines.append(f"prices/{seed}.csv,{100_000 if seed % 3 else -100_000}")
        book = Path(scratch, "positions.csv")
        book.write_text("\n".join(lines))
        measure(f"{positions:,} positions", "portfolio", str(book), "--format", "json")
        measure(f"{positions:,} markets alone", "analyze", str(prices), "--quick")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", type=int, nargs="*", default=[50, 500])
    for number in parser.parse_args().positions:
        compare(number)

"""Daily runs of markets with 35 years each, in this checkout and in an earlier commit, by turns.

python benchmarks/daily_run.py [--markets 10] [--files] [--no-lead] [--against COMMIT] [--repeats 5]
python benchmarks/daily_run.py --daemon [--against COMMIT]

Prices come from the Yahoo stand-in, or with --files from CSV files that gain a row each day.
Each figure is the median of the repeats. CPU time and memory count a run's workers too.
The scheduler reads files, as the stand-in would bring pandas into its process.
Memory is sampled four times a second. With no COMMIT after --against, the checkout runs alone.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import psutil
import yaml

from tests.support.prices import random_bars
from tests.support.yahoo import serve_yahoo
from volmon.market.calendars import get_calendar
from volmon.market.identity import describe_market

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "def4d70"
INDICES = ["^GSPC", "^DJI", "^IXIC", "^FTSE", "^GDAXI", "^N225", "^FCHI", "^SSMI", "^HSI", "^AXJO"]
SHARES = [f"Z{first}{second}" for first, second in product(ascii_uppercase, repeat=2)]
FIRST_DAY, LAST_DAY = date(1990, 1, 2), date(2025, 12, 31)
START, CALM_DAY, SHOCK_DAY = "2025-01-06", "2025-01-07", "2025-01-08"
STEPS = {
    "Daily run": ["run", "--as-of", CALM_DAY],
    "Rerun with nothing new": ["run", "--as-of", CALM_DAY],
    "status": ["status", "--as-of", CALM_DAY],
    "status --json": ["status", "--json", "--as-of", CALM_DAY],
    "analyze of one file": ["analyze", "../one.csv"],
    "Daily run with ten shocks and an email": ["run", "--as-of", SHOCK_DAY],
}
# Each version's own job, ticked every two minutes of a simulated Monday.
TICKING = """
import os, psutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
import volmon.cli
if (Path(volmon.__file__).parent / "workflows/daemon.py").exists():
    from volmon.workflows.daemon import Daemon
    job = Daemon(Path("config.yaml"))
else:
    from volmon.config import load_config
    from volmon.workflows.monitoring.fetching import live_prices
    from volmon.workflows.schedule import Job
    job = Job(load_config(Path("config.yaml")), lambda: live_prices(None))
for ticks in range(1, 601):
    job(datetime(2025, 1, 13, 3, tzinfo=UTC) + ticks * timedelta(minutes=2))
    if ticks % 200 == 0:
        megabytes, cpu = psutil.Process().memory_info().rss / 2**20, sum(os.times()[:4])
        print(f"After {ticks} ticks: {megabytes:.0f} MB, {cpu:.0f} s of CPU", flush=True)
"""


class Prices:
    """The ten indices and then shares, on the stand-in or in files. Only the indices fall."""

    def __init__(self, count, yahoo, folder=None):
        self.yahoo, self.folder, self.bars, self.markets = yahoo, folder, {}, []
        for seed, symbol in enumerate([*INDICES, *SHARES][:count]):
            name = describe_market(symbol).calendar
            days = get_calendar(name).sessions(FIRST_DAY, LAST_DAY)
            bars = self.bars[symbol] = random_bars(len(days), seed).set_axis(days)
            bars.loc[SHOCK_DAY:] *= 0.92 if symbol in INDICES else 1
            yahoo.serve(symbol, bars, str(get_calendar(name).zone))
            where = {"file": str(folder / f"{symbol}.csv"), "calendar": name} if folder else {}
            self.markets.append({"symbol": symbol, **where})

    def publish(self, day):
        for symbol, bars in self.bars.items() if self.folder else ():
            bars[:day].to_csv(self.folder / f"{symbol}.csv", float_format="%.4f")

    def command(self, *arguments):
        own = [sys.executable, "-P", "-m", "volmon", *arguments]
        return own if self.folder or arguments[0] != "run" else self.yahoo.command(*arguments)


@dataclass(frozen=True)
class Version:
    """A copy of the code, compiled as if installed, with a folder for its state and pages."""

    name: str
    code: Path
    home: Path

    def install(self, config):
        compileall.compile_dir(self.code / "volmon", quiet=1)
        self.home.mkdir()
        (self.home / "config.yaml").write_text(yaml.safe_dump(config))

    @property
    def place(self):
        own = {"PYTHONPATH": str(self.code), "XDG_CACHE_HOME": str(self.home / "cache")}
        return {"cwd": self.home, "env": os.environ | own}

    def measure(self, command):
        """Wall and CPU seconds, and the most megabytes seen in use at once."""
        started, before, peak = time.perf_counter(), os.times(), 0
        run = psutil.Popen(command, stdout=subprocess.DEVNULL, **self.place)
        while run.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                processes = [run, *run.children()]
                peak = max(peak, sum(each.memory_full_info().pss for each in processes))
                run.wait(0.25)
        wall, after = time.perf_counter() - started, os.times()
        assert run.returncode == 0, f"{self.name} failed: {command}"
        cpu = sum(after[2:4]) - sum(before[2:4])
        return wall, cpu, peak / 2**20


def unpack(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit, "volmon"], cwd=CHECKOUT)
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def compare(versions, prices, repeats):
    def run_each(arguments):
        if arguments[0] == "run":
            prices.publish(arguments[-1])
        return [version.measure(prices.command(*arguments)) for version in versions]

    show_help = partial(subprocess.check_output, [sys.executable, "-m", "volmon", "--help"])
    print(f"volmon --help: {min(timeit.repeat(show_help, number=1)):.2f} s")
    print(f"{'':<40}" + "".join(f"{each.name + ': wall, CPU':>31}" for each in versions))
    report("First run", [run_each(["run", "--as-of", START])])
    for version in versions:
        shutil.copytree(version.home, version.home.with_suffix(".start"))
    figures = {label: [] for label in STEPS}
    for _ in range(repeats):
        for version in versions:
            shutil.rmtree(version.home)
            shutil.copytree(version.home.with_suffix(".start"), version.home)
        os.sync()
        for label, arguments in STEPS.items():
            figures[label].append(run_each(arguments))
    for label, repeated in figures.items():
        report(label, repeated)
    print("Load over 1, 5 and 15 minutes: {:.1f}, {:.1f}, {:.1f}".format(*os.getloadavg()))


def report(label, repeated):
    ours, *others = medians = np.median(repeated, axis=0)
    cells = [f"{wall:10.2f} s {cpu:7.2f} s {memory:5.0f} MB" for wall, cpu, memory in medians]
    cells += ["  {:.2f}, {:.2f} times as fast".format(*other / ours) for other in others]
    print(f"{label:<40}{''.join(cells)}")


def read_options():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--markets", type=int, default=10)
    parser.add_argument("--files", action="store_true")
    parser.add_argument("--no-lead", action="store_true")
    parser.add_argument("--against", nargs="*", default=[RELEASE])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--daemon", action="store_true", help="its memory over 600 ticks")
    return parser.parse_args()


def main():
    options = read_options()
    with tempfile.TemporaryDirectory() as temporary, serve_yahoo() as yahoo:
        folder = Path(temporary)
        prices = Prices(options.markets, yahoo, folder if options.files or options.daemon else None)
        prices.bars[INDICES[0]].to_csv(folder / "one.csv", float_format="%.4f")
        config = {"markets": prices.markets, "lead": None if options.no_lead else INDICES[0]}
        versions = [Version("checkout", CHECKOUT, folder / "home")]
        for number, commit in enumerate(options.against):
            code = unpack(commit, folder / f"code{number}")
            versions.append(Version(commit, code, folder / f"home{number}"))
        for version in versions:
            version.install(config)
        if options.daemon:
            prices.publish(LAST_DAY.isoformat())
            for version in versions:
                print(version.name, flush=True)
                subprocess.run([sys.executable, "-P", "-c", TICKING], check=True, **version.place)
        else:
            compare(versions, prices, options.repeats)


if __name__ == "__main__":
    main()

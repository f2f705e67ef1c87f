"""A 49-line fund through March 2020, from a broker's file: checked, and timed beside its markets.

python benchmarks/fund.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

PRICES = Path(__file__).parents[2] / "shared" / "prices"
LISTED = sorted([*PRICES.glob("funds/*.csv"), *PRICES.glob("stocks/*.csv")])
FILES = {path.stem.upper(): path for path in LISTED} | {"^GSPC": PRICES / "sp500.csv"}
CLOSES = pd.DataFrame({s: pd.read_csv(p, index_col=0)["close"] for s, p in FILES.items()})
DAYS = CLOSES.loc["2020-02-28":"2020-03-31"].index
CASH, CONTRACT = 5e6, 50
FUND = {"name": "Fund", "file": "fund.csv", "benchmark": "^GSPC", "horizon": 20, "by": ["desk"]}
LIMITS = [
    {"value_at_risk_above": "20%", "horizon": 20},
    {"relative_value_at_risk_above": 2},
    {"breaches_above": 4},
    {"where": {"desk": "Hedges"}, "value_at_risk_above": 2e6},
    {"stress_loss_above": "25%", "scenario": "Crash"},
]


def lines_on(day):
    """Each listed market on two desks, and a short future. A few lines are traded each evening."""
    first = CLOSES.loc[DAYS[0]]
    lines = pd.DataFrame(
        [(s, "share", 2e6 / first[s], 1, d) for s in list(FILES)[:-1] for d in ("Core", "Growth")],
        columns=["Symbol", "Type", "Quantity", "Multiplier", "Desk"],
    )
    lines.loc[len(lines)] = "^GSPC", "future", -120, CONTRACT, "Hedges"
    traded = np.random.default_rng(DAYS.get_loc(day)).choice([1, 1, 1, 1, 0.8, 1.2], len(lines))
    lines["Quantity"] = (lines["Quantity"] * traded).round()
    lines["Price"] = CLOSES.loc[day, lines["Symbol"]].to_numpy()
    lines["Market Value"] = (lines["Quantity"] * lines["Multiplier"] * lines["Price"]).round(2)
    return lines


def volmon(folder, *arguments):
    started = time.perf_counter()
    command = [sys.executable, "-m", "volmon", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def check(folder):
    """The export's P&L, breaches and desks, against plain arithmetic."""
    volmon(folder, "export", "--as-of", DAYS[-1], "--out", "all.xlsx")
    sheets = pd.read_excel(folder / "all.xlsx", None, engine="openpyxl")
    days = sheets["days"].query("symbol == 'Fund'").set_index("date")
    for before, day in pairwise(DAYS):
        held = lines_on(before)
        change = (CLOSES.loc[day] - CLOSES.loc[before])[held["Symbol"]].to_numpy()
        held["pnl"] = held["Quantity"] * held["Multiplier"] * change
        row = days.loc[day]
        assert np.isclose(row["pnl"], held["pnl"].sum()), day
        assert row["breach"] == (-held["pnl"].sum() > row["value_at_risk_99"]), day
    desks, now = sheets["groups"].query("by == 'desk'").set_index("name"), lines_on(DAYS[-1])
    (latest,) = sheets["next_day"].query("symbol == 'Fund'").to_dict("records")
    assert np.allclose(desks["pnl"], held.groupby("Desk")["pnl"].sum()[desks.index])
    assert np.allclose(desks["value"], now.groupby("Desk")["Market Value"].sum()[desks.index])
    assert np.isclose(desks["contribution"].sum(), latest["value_at_risk_99"])
    assert np.isclose(latest["nav"], CASH + now.query("Type == 'share'")["Market Value"].sum())
    print(f"{len(DAYS) - 1} days' P&L and breaches, the desks and the NAV all agree")


def main():
    markets = [
        {"symbol": s, "file": str(p), "calendar": "XNYS", "currency": "USD"}
        for s, p in FILES.items()
    ]
    everything = {
        "portfolios": [FUND],
        "scenarios": [{"name": "Crash", "moves": {"^GSPC": "-20%"}}],
        "limits": [{"for": "Fund", **limit} for limit in LIMITS],
    }
    with tempfile.TemporaryDirectory() as alone, tempfile.TemporaryDirectory() as whole:
        alone, whole, ratios = Path(alone), Path(whole), []
        for folder, more in ((alone, {}), (whole, everything)):
            config = {"markets": markets, "lead": "^GSPC", **more}
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
        for day in DAYS:
            table = lines_on(day).assign(Date=day).to_csv(index=False)
            cash = f"USD,cash,{CASH},,,,{CASH},{day}\n"
            (whole / "fund.csv").write_text(f"Positions report\n\n{table}{cash}")
            seconds = [volmon(folder, "run", "--as-of", day) for folder in (alone, whole)]
            ratios.append(seconds[1] / seconds[0])
            print(f"{day}: {seconds[0]:.1f} s alone, {seconds[1]:.1f} s with the fund", flush=True)
        print(
            f"Median {statistics.median(ratios[1:]):.2f} times as long, at most {max(ratios):.2f}"
        )
        check(whole)


if __name__ == "__main__":
    main()

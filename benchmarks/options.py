"""Options: a real covered call against its repricing and its VaR, and a book's speed.

    python benchmarks/options.py covered-call [--every DAYS]
    python benchmarks/options.py speed

Cboe's BuyWrite index holds the S&P 500 with dividends, and sells the one-month call struck just
above it on each third Friday. The calls' prices are not given, so volmon estimates them from VIX.
"""

import argparse
import math
import tempfile
import time
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import volmon
from volmon.market.identity import describe_market
from volmon.portfolios.factors import factor_of
from volmon.portfolios.model import RiskModel
from volmon.portfolios.options.instrument import between
from volmon.portfolios.positions import LineType, Portfolio, Position, held_through

PRICES = Path(__file__).parents[2] / "shared" / "prices"
FIRST = date(2003, 1, 1)


def covered_call(every: int) -> None:
    def factor(symbol, name):
        market = describe_market(symbol)
        bars = pd.read_csv(PRICES / name, index_col=0, parse_dates=True).loc["1995":]
        outlook = volmon.forecast(bars, calendar="XNYS", kind=market.kind)
        return factor_of(market, outlook.analysis)

    index, vix = factor("^GSPC", "sp500.csv"), factor("^VIX", "vix.csv")
    factors = {"^GSPC": index, "^VIX": vix}
    bxm = pd.read_csv(PRICES / "strategies" / "bxm.csv", index_col=0, parse_dates=True)["close"]
    bxm = dict(zip(bxm.index.date, bxm, strict=True))
    # The strike is set at about 11:00, for which the mean of the open and the close stands in.
    bars = pd.read_csv(PRICES / "sp500.csv", index_col=0, parse_dates=True)
    at_eleven, days = bars[["open", "close"]].mean(axis=1), index.days.tolist()
    fridays = pd.date_range("2002-12-01", days[-1] + timedelta(62), freq="WOM-3FRI").date
    rolls = [d - timedelta(d <= days[-1] and d not in days) for d in fridays]
    rows = []
    for since, day in list(pairwise(d for d in days if d >= FIRST))[::every]:
        if day in rolls or not {since, day} <= bxm.keys():
            continue
        sold, expiry = next(pair for pair in pairwise(rolls) if pair[0] <= since < pair[1])
        strike = 5 * math.ceil(at_eleven[pd.Timestamp(sold)] / 5)
        call = Position(
            "^GSPC", quantity=-1, type=LineType.CALL, multiplier=1, strike=strike, expiry=expiry
        )
        lines = (Position("^GSPC", quantity=1), call)
        book = Portfolio("BXM", None, lines, indices={"^GSPC": "^VIX"})
        holdings = held_through(book, factors, since, day)
        shares, option = (each.instrument for each in holdings)
        model = RiskModel.of(holdings, {"^GSPC": index.through(since)}, 3)
        move = index.close_on(day) / index.close_on(since) - 1
        returns = {"^GSPC": move} | between(*np.array([[since], [day]], "M8[D]"))
        pnl = (shares.value + option.value) * (bxm[day] / bxm[since] - 1)
        forecasters = (model.linear.forecaster, model.forecaster)
        rows.append(
            (
                pnl,
                pnl - shares.value * move,
                option.greeks.delta * move,
                option.pnl(returns).item(),
                *(each.forecasts[-1:].value_at_risk(0.99).item() for each in forecasters),
            )
            / np.float64(shares.value)
        )
    pnl, call, *found = np.transpose(rows)
    print(f"{len(rows):,} days from {FIRST.year}, roll days aside")
    for name, explained, at_risk in zip(
        ("Delta alone", "Repriced"), found[:2], found[2:], strict=True
    ):
        is_large, breached = at_risk > 0.005, -pnl > at_risk
        print(
            f"{name:12} unexplained {np.var(call - explained) / np.var(call):.1%}, "
            f"breaches {breached.mean():.2%}, and {breached[is_large].mean():.2%} "
            f"on the {is_large.mean():.0%} of days with a VaR over 0.5%"
        )


def speed() -> None:
    """CPU time for all of `portfolio`'s figures. Each position is on a market of its own."""
    generator, days = np.random.default_rng(0), pd.bdate_range(end="2024-03-15", periods=5000)
    common = generator.standard_t(5, len(days))
    with tempfile.TemporaryDirectory() as folder:
        shares = []
        for number in range(100):
            closes = np.exp(0.008 * (common + generator.standard_t(5, len(days))).cumsum())
            path = Path(folder) / f"S{number}.csv"
            pd.DataFrame({"date": days, "close": 100 * closes / closes[-1]}).to_csv(
                path, index=False
            )
            shares.append({"symbol": str(path), "quantity": 1000})
        options = [
            line
            | {
                "type": ("call", "put")[n % 2],
                "quantity": (10, -10, 10)[n % 3],
                "strike": 90 + n % 20,
            }
            | {"expiry": date(2024, 4, 19) + timedelta(28 * (n % 6)), "implied_volatility": "25%"}
            for n, line in enumerate(shares[50:])
        ]
        books = {"100 shares": shares, "50 shares and 50 options": shares[:50] + options}
        for name, lines in books.items():
            times = []
            for _ in range(3):
                start = time.process_time()
                volmon.portfolio(pd.DataFrame(lines)).as_dict()
                times.append(time.process_time() - start)
            print(f"{name:26}{min(times):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["covered-call", "speed"])
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    covered_call(given.every) if given.what == "covered-call" else speed()

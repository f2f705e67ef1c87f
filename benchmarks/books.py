"""The portfolio model against its peers: on the nine books of books.tsv, and on two awkward ones.

python benchmarks/books.py
"""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

import volmon
from volmon.analysis.simulation import RISK_DAYS, ten_day_value_at_risk
from volmon.workflows.portfolios import load_book

PRICES = Path(__file__).parents[2] / "shared" / "prices"
# Weekend moves, and a hedge whose two sides close at different hours. Their peers are fitted here.
AWKWARD = {"with_bitcoin": "spy=0.9 btcusd=0.1", "hedged_with_a_future": "gld=1 gold=-1"}
AWKWARD_FROM = date(2014, 9, 17)


def positions_of(words):
    stated = (position.split("=") for position in words.split())
    return {str(next(PRICES.rglob(f"{name}.csv"))): value for name, value in stated}


def score_awkward(name):
    result = volmon.backtest(
        portfolio=positions_of(AWKWARD[name]), history_from=AWKWARD_FROM, end="2024-06-28"
    )
    (tested,) = result.markets
    return {
        "book": name,
        "log score": tested.volmon.log_score,
        "lead": tested.advantage_over(tested.best_peer).mean,
        "beyond VaR, %": 100 * len(tested.exceptions) / tested.days,
    }


def score(book):
    """Over the book's last `days`, which are those that the peers were scored on."""
    positions = positions_of(book.positions)
    start, end = date.fromisoformat(book.start), date.fromisoformat(book.end)
    analysed = load_book(positions, as_of=end, history_from=start)
    table = analysed.table
    scored = table.tail(book.days)

    starts = np.arange(len(table) - book.days, len(table) - RISK_DAYS + 1, RISK_DAYS)
    pnl = table["pnl"].fillna(0).to_numpy()
    losses = np.array([-pnl[row : row + RISK_DAYS].sum() for row in starts])
    return {
        "book": book.name,
        "log score": scored["log_score"].mean(),
        "lead": scored["log_score"].mean() - max(book.garch, book.dcc),
        "beyond VaR, %": 100 * scored["breach"].mean(),
        "ten-day windows": len(starts),
        "ten-day breaches": (losses > ten_day_value_at_risk(analysed.model.analysis, starts)).sum(),
    }


def main():
    books = pd.read_csv(PRICES / "books.tsv", sep="\t")
    scores = pd.DataFrame(map(score, books.itertuples())).set_index("book")
    print(scores.round(4).to_string())
    ten_day_rate = scores["ten-day breaches"].sum() / scores["ten-day windows"].sum()
    print(
        f"\nMean lead over the better of GARCH and DCC: {scores['lead'].mean():.4f}"
        f"\nMean share of days beyond the 99% VaR: {scores['beyond VaR, %'].mean():.2f}%"
        f"\nTen-day windows beyond their VaR, pooled: {ten_day_rate:.2%}\n"
    )
    print(pd.DataFrame(map(score_awkward, AWKWARD)).set_index("book").round(4).to_string())


if __name__ == "__main__":
    main()

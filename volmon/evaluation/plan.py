"""What a backtest was asked for, and which days it therefore scores."""

from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
from volmon.errors import InputError
from volmon.evaluation.peers import FIRST_SCORED, SHORTEST_SAMPLE
from volmon.market.catalogue import Catalogue, Crisis, load_catalogue

_DAYS_WORTH_SCORING = 250


@dataclass(frozen=True)
class BacktestPlan:
    """`start` and `end` narrow the scoring only; `history_from` drops earlier rows altogether."""

    model: ModelSettings = field(default_factory=ModelSettings)
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR
    emails_per_year: float | None = None
    catalogue: Catalogue = field(default_factory=load_catalogue)
    crisis: Crisis | None = None
    start: date | None = None
    end: date | None = None
    history_from: date | None = None
    quick: bool = False
    exposure: float | None = None
    dv01: float | None = None

    def __post_init__(self) -> None:
        if self.start and self.end and self.end < self.start:
            raise InputError(f"--from {self.start} is after --to {self.end}; swap them")
        if self.history_from and self.end and self.end < self.history_from:
            raise InputError(
                f"--history-from {self.history_from} is after the window ends on {self.end}; "
                "choose an earlier date"
            )

    @property
    def window_in_words(self) -> str:
        """Empty when the whole history is scored."""
        ends = (("from", self.start), ("to", self.end))
        dates = " ".join(f"{word} {day}" for word, day in ends if day)
        return f"{self.crisis.title}, {dates}" if self.crisis else dates


@dataclass(frozen=True)
class Span:
    """Positions among a market's returns; `stop` is one past the window's last."""

    first_scored: int
    first_alert: int  # shocks need no peer's sample, so they can be judged from earlier
    stop: int


def find_span(forecasts: "pd.Series[float]", plan: BacktestPlan) -> Span:
    """Place the window among the days that have a return. Raises InputError if it misses them.

    The first 1,000 returns are normally left for learning. Where that would leave little to score,
    or cut into a window that was asked for, 250 are left, or else volmon's own warm-up.
    """
    days, warm_up = forecasts.index, int(forecasts.isna().sum())
    window = days.slice_indexer(_stamp(plan.start), _stamp(plan.end))
    start, stop, _ = window.indices(len(days))
    if stop <= max(start, warm_up):
        raise InputError(
            f"no day can be scored in the window ({plan.window_in_words}); choose one between "
            f"{days[warm_up]:%Y-%m-%d} and {days[-1]:%Y-%m-%d}, or give a longer history"
        )
    wanted = min(stop - start, _DAYS_WORTH_SCORING)
    choices = (SHORTEST_SAMPLE,) if plan.start else (FIRST_SCORED, SHORTEST_SAMPLE)
    learning = next((choice for choice in choices if stop - choice >= wanted), 0)
    earliest = max(start, warm_up)
    return Span(max(earliest, learning), max(earliest, min(learning, SHORTEST_SAMPLE)), stop)


def _stamp(day: date | None) -> pd.Timestamp | None:
    return None if day is None else pd.Timestamp(day)

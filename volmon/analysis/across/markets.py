"""Several markets seen together. Each part is worked out when it is first asked for."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from volmon.analysis.across.aligned import AlignedMarket
from volmon.analysis.across.breadth import track_breadth
from volmon.analysis.across.contagion import Contagion
from volmon.analysis.across.explained import Explained, track_explained
from volmon.analysis.across.implied import Implied, imply_gaps, imply_latest
from volmon.analysis.daily import Analysis
from volmon.errors import InputError
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.text import suggest


class AcrossMarkets:
    """What several markets say about each other. Markets are named by their symbols."""

    def __init__(self, aligned: Mapping[str, AlignedMarket], lead: AlignedMarket | None) -> None:
        self.aligned = aligned
        self.lead = lead
        self._explained: dict[str, pd.DataFrame] = {}

    def explained_by_date(self, symbol: str) -> pd.DataFrame:
        """The numbers of `explained` for every day that has them; empty for the lead itself."""
        if symbol not in self._explained:
            market, lead = self._market(symbol), self.lead
            self._explained[symbol] = (
                track_explained(market, lead) if lead and lead is not market else _NOT_EXPLAINED
            )
        return self._explained[symbol]

    def explained(self, symbol: str, day: date) -> Explained | None:
        """How much of that day's return follows the lead's closes known by then.

        None without a lead, a new close of the lead's, or 60 days that the two have shared.
        """
        days = self.explained_by_date(symbol)
        if self.lead is None or pd.Timestamp(day) not in days.index:
            return None
        figures = {name: float(days[name][pd.Timestamp(day)]) for name in days.columns}
        return Explained(**figures, lead=self.lead.market)

    def implied(self, symbol: str) -> Implied | None:
        """The unobserved move of a market whose last close is older than the lead's.

        If the lead has no later close either, the other market that says most stands in for it.
        """
        return imply_latest(self._market(symbol), list(self.aligned.values()), self.lead)

    def implied_gaps(self, symbol: str) -> tuple[Implied, ...]:
        """`implied` for each session missing inside the history, as it was on that evening."""
        return tuple(imply_gaps(self._market(symbol), list(self.aligned.values()), self.lead))

    def large_move_chances(self, day: date) -> dict[str, float]:
        """Each market's chance of a large move at its next close, after the others' on `day`."""
        return self.contagion.large_move_chances(day)

    @cached_property
    def contagion(self) -> Contagion:
        return Contagion(self._traded)

    @cached_property
    def breadth(self) -> pd.DataFrame:
        """By date: `stressed` of so many `markets`, and an `index` of stress from 0 to 1."""
        return track_breadth(self._traded)

    def as_dict(self) -> dict[str, Any]:
        """The latest figures, ready for JSON."""
        strengths = self.contagion.latest.dropna().to_dict("index")
        breadth = self.breadth.tail(1).to_dict("records")
        same_region = self.contagion.same_region.tail(1).to_dict("records")
        last_days = {symbol: one.analysis.last_day for symbol, one in self.aligned.items()}
        chances = self.large_move_chances(max(last_days.values(), default=date.min))
        return {
            "lead": self.lead.market.symbol if self.lead else None,
            "breadth": breadth[0] if breadth else None,
            "same_region_factor": same_region[0] if same_region else None,
            "markets": {
                symbol: {
                    "date": last_day.isoformat(),
                    "explained": _as_dict(self.explained(symbol, last_day), self._market(symbol)),
                    "implied": _as_dict(self.implied(symbol), self._market(symbol)),
                    "large_move_chance": chances.get(symbol),
                    "contagion": strengths.get(symbol),
                }
                for symbol, last_day in last_days.items()
            },
        }

    @property
    def _traded(self) -> list[AlignedMarket]:
        """A volatility index or a portfolio would count the markets behind it a second time."""
        own_news = SeriesKind.PRICE, SeriesKind.RATE
        return [one for one in self.aligned.values() if one.analysis.moves.kind in own_news]

    def _market(self, symbol: str) -> AlignedMarket:
        if symbol not in self.aligned:
            raise InputError(f"{symbol} is not among the markets; {suggest(symbol, self.aligned)}")
        return self.aligned[symbol]


_NOT_EXPLAINED = pd.DataFrame(
    columns=[field.name for field in fields(Explained) if field.name != "lead"],
    index=pd.DatetimeIndex([], name="date"),
    dtype=float,
)


def _as_dict(found: Explained | Implied | None, about: AlignedMarket) -> dict[str, Any] | None:
    def plain(value: object) -> object:
        if isinstance(value, Market):
            return value.symbol
        return value.isoformat() if isinstance(value, date) else value

    if found is None:
        return None
    renamed = {"log_return": "change"} if about.analysis.moves.kind.is_additive else {}
    return {renamed.get(name, name): plain(value) for name, value in vars(found).items()}


def across_markets(analyses: Mapping[Market, Analysis], lead: str | None = None) -> AcrossMarkets:
    """See markets together.

    Parameters
    ----------
    analyses
        Each market's own analysis. Any number will do, even none.
    lead
        The symbol of the market that informs the others. One that is not among them, because its
        feed failed, counts as no lead.
    """
    aligned = {
        market.symbol: AlignedMarket(market, analysis) for market, analysis in analyses.items()
    }
    return AcrossMarkets(aligned, aligned.get(lead) if lead else None)

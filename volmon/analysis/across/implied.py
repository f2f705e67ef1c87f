"""Missing days as unknowns: what a market that is closed, late or missing a day has probably done.

The lead is the guide whenever it traded. Otherwise the market that explains most stands in for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.across.aligned import AlignedMarket
from volmon.analysis.across.guided import best_stand_ins, imply_moves
from volmon.arrays import Days
from volmon.market.identity import Market

_MOST_DAYS_MISSED = 20  # longer than any holiday; after that the feed has simply ended
_DAYS_IN_STEP = 250


@dataclass(frozen=True)
class Implied:
    """An estimate, never a price: the log return from the close of `since`, with a 90% interval."""

    since: date
    through: date  # the guide's last close that it draws on
    log_return: float
    low: float
    high: float
    guide: Market
    reopening: bool  # up to the market's next close; otherwise up to its unseen close of `through`


def imply_latest(
    market: AlignedMarket, guides: Sequence[AlignedMarket], lead: AlignedMarket | None
) -> Implied | None:
    """The move since the market's last close, if one of the guides has closed on a later date."""
    last_row = np.array([len(market.days) - 1])

    def guided_by(guide: AlignedMarket) -> pd.DataFrame:
        closed = not _should_have_traded(market, guide)
        return imply_moves(market, guide, last_row, guide.days[-1:], reopening=closed)

    def has_news(guide: AlignedMarket) -> bool:
        return 0 < int(np.count_nonzero(guide.days > market.days[-1])) <= _MOST_DAYS_MISSED

    later = list(filter(has_news, guides))
    moves = guided_by(lead) if lead in later else pd.DataFrame()
    if moves.empty:
        moves = best_stand_ins(map(guided_by, later), per="row")
    return next(iter(_describe(moves, market, guides)), None)


def _should_have_traded(market: AlignedMarket, guide: AlignedMarket) -> bool:
    """Whether the market is late, and not closed, on the guide's last day."""
    if calendar := market.market.trading_calendar:
        return calendar.is_session(guide.days[-1].item())
    # Without a calendar, only a market that has kept all the guide's days is presumed open.
    recent = guide.days[guide.days <= market.days[-1]][-_DAYS_IN_STEP:]
    return bool(market.traded_on(recent).all())


def imply_gaps(
    market: AlignedMarket, guides: Sequence[AlignedMarket], lead: AlignedMarket | None
) -> list[Implied]:
    """The move up to each session that the market's calendar has and its history lacks."""

    def guided_by(guide: AlignedMarket, days: Days) -> pd.DataFrame:
        return imply_moves(market, guide, market.closes_through(days) - 1, days, reopening=False)

    missing, found = _missing_sessions(market), []
    if lead and len(days := missing[lead.traded_on(missing)]):
        moves = guided_by(lead, days)
        found += _describe(moves, market, guides)
        missing = np.setdiff1d(missing, moves["through"].to_numpy("M8[D]"))
    others = (
        guided_by(guide, days) for guide in guides if len(days := missing[guide.traded_on(missing)])
    )
    found += _describe(best_stand_ins(others, per="through"), market, guides)
    return sorted(found, key=lambda implied: implied.through)


def _missing_sessions(market: AlignedMarket) -> Days:
    gaps = [market.days[:0]]
    if calendar := market.market.trading_calendar:
        for row in np.flatnonzero(market.analysis.moves.lengths.sessions[:-1] > 1):
            gaps.append(calendar.session_days(market.days[row - 1].item(), market.days[row].item()))
    return np.setdiff1d(np.concatenate(gaps), market.days)


def _describe(
    moves: pd.DataFrame, market: AlignedMarket, guides: Sequence[AlignedMarket]
) -> list[Implied]:
    by_symbol = {guide.market.symbol: guide.market for guide in guides}
    return [
        Implied(
            since=market.days[move["row"]].item(),
            through=move["through"].date(),
            log_return=move["log_return"],
            low=move["log_return"] - move["half_width"],
            high=move["log_return"] + move["half_width"],
            guide=by_symbol[move["guide"]],
            reopening=move["reopening"],
        )
        for move in moves.to_dict("records")
    ]

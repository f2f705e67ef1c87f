"""What one budget for the whole watch list would have mailed, beside a budget for each market."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from volmon.alerts.budget import DeskScores
from volmon.evaluation.market import MarketBacktest
from volmon.market.catalogue import Catalogue


@dataclass(frozen=True)
class Mailing:
    """The days on which shocks are mailed at once, and the named events among them."""

    days: tuple[date, ...]
    emails_per_year: float
    caught: tuple[str, ...]
    missed: tuple[str, ...]


@dataclass(frozen=True)
class Desk(Mailing):
    budget: float
    first_day: date
    last_day: date
    per_market: Mailing


def review_desk(
    scores: DeskScores, budget: float, markets: Sequence[MarketBacktest], catalogue: Catalogue
) -> Desk:
    """An event that any market was scored on counts once, and any of its days catches it."""
    first = min(market.detection.first_day for market in markets)
    last = max(market.detection.last_day for market in markets)
    names = {event.name for market in markets for event in market.detection.events}
    regions = {market.market.region for market in markets}
    events = [e for e in catalogue.events if e.name in names and any(map(e.concerns, regions))]

    def mailing(mailed: Sequence[date]) -> Mailing:
        days = tuple(day for day in mailed if first <= day <= last)
        caught = tuple(dict.fromkeys(event.name for event in events if event.date in days))
        missed = tuple(dict.fromkeys(event.name for event in events if event.name not in caught))
        return Mailing(days, 365.25 * len(days) / ((last - first).days + 1), caught, missed)

    return Desk(
        **vars(mailing(scores.rare_days(budget))),
        budget=budget,
        first_day=first,
        last_day=last,
        per_market=mailing(scores.shock_days),
    )

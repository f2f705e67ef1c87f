"""Any fact in words, and so as the alert that is stored and sent."""

from datetime import timedelta

from volmon import text
from volmon.alerts.alert import Alert, Phase, Status
from volmon.alerts.conditions import CrisisChange, RedZone
from volmon.alerts.data import DataFact
from volmon.alerts.digest import Digest
from volmon.alerts.fact import Fact
from volmon.alerts.feeds import FeedChange
from volmon.alerts.shocks import ClosingShock, Correction, ProvisionalShock
from volmon.analysis.health import describe_health
from volmon.market.feed import FeedState
from volmon.report.wording import data, shocks
from volmon.report.wording.words import Words, risk_line, volatility_line


def words_for(fact: Fact) -> Words:
    match fact:
        case ClosingShock():
            return shocks.closing(fact)
        case ProvisionalShock():
            return shocks.provisional(fact)
        case Correction():
            return shocks.correction(fact)
        case CrisisChange():
            return _crisis(fact)
        case RedZone():
            return _red_zone(fact)
        case DataFact():
            return data.data_words(fact)
        case FeedChange():
            return _recovery(fact) if fact.phase is Phase.OVER else _trouble(fact)
        case Digest():
            return _digest(fact)
    raise TypeError(f"{type(fact).__name__} has no words")


def as_alert(fact: Fact) -> Alert:
    words = words_for(fact)
    return Alert(
        fact.kind,
        fact.symbol,
        fact.day,
        fact.severity,
        fact.phase,
        words.headline,
        tuple(words.details),
        fact.figures,
        fact.topic,
        fact.episode,
    )


def _crisis(fact: CrisisChange) -> Words:
    analysis, row, name = fact.analysis, fact.row, fact.subject.market.name
    volatility = text.percent(analysis.table["annualized_volatility"].iloc[row])
    rank = text.percent(min(analysis.regime["percentile"].iloc[row], 0.999), 1)
    entered = fact.phase is Phase.NEW
    change = f"Crisis: {name} entered" if entered else f"Crisis over: {name} left"
    return Words(
        f"{change} the crisis regime on {fact.day}, volatility {volatility}",
        [
            f"Volatility is higher than on {rank} of this market's earlier days.",
            volatility_line(analysis, row),
            risk_line(fact.subject, analysis, row),
        ],
        "entering crisis" if entered else "leaving crisis",
    )


def _red_zone(fact: RedZone) -> Words:
    return Words(
        f"Model health: {fact.subject.market.name} VaR entered the Basel red zone on {fact.day}",
        [
            describe_health(fact.analysis.health.iloc[fact.row]),
            "Losses have passed the 99% VaR too often for chance: treat it as too low.",
            risk_line(fact.subject, fact.analysis, fact.row),
        ],
        "VaR in the red zone",
    )


def _trouble(fact: FeedChange) -> Words:
    feed = fact.subject.feed
    last = f"last price {feed.last_day}" if feed.last_day else "no prices yet"
    details = [
        f"Cause: {feed.detail}.",
        "Until it recovers, silence does not mean calm. Every run tries again.",
    ]
    if feed.state is FeedState.LATE:
        details.append("If this source always lags, raise the market's delay_minutes.")
    headline = f"Data alert: {fact.subject.market.name} feed is {feed.state}, {last}"
    return Words(headline, details, "missing prices" if fact.phase is Phase.NEW else "")


def _recovery(fact: FeedChange) -> Words:
    # Listed here because a long outage reaches further back than a run alerts.
    since, analysis = fact.since_at.date() - timedelta(days=1), fact.subject.analysis
    known = analysis.shocks if analysis else ()
    listed = [f"{each.day} {text.move(each.move)}" for each in known if each.day >= since]
    return Words(
        f"Data recovered: {fact.subject.market.name} prices are up to date again",
        [f"Shocks since {since}: {', '.join(listed) or 'none'}."],
        "a feed recovered",
    )


def _digest(fact: Digest) -> Words:
    troubled = ", ".join(subject.market.name for subject in fact.troubled)
    lines = [
        past.alert.headline + ("" if past.status is Status.SENT else f" ({past.status})")
        for past in fact.earlier
    ]
    return Words(
        f"{fact.frequency.capitalize()} digest of {fact.day}: "
        f"{text.count(fact.shocks, 'shock') if fact.shocks else 'no shocks'}, "
        + (f"no prices for {troubled}" if troubled else "all prices up to date"),
        [*lines, *map(str, fact.silences)],
    )

"""Words for a feed that stops or recovers, and for a fallback that stands in."""

from volmon.alerts.alert import Phase
from volmon.alerts.feeds import FeedChange, SourceChange
from volmon.market.kinds import SeriesKind
from volmon.prices.feed import FeedState
from volmon.report.wording.words import Words, risk_lines


def feed_change(fact: FeedChange) -> Words:
    feed, name = fact.subject.feed, fact.subject.market.name
    if fact.subject.market.kind is SeriesKind.PORTFOLIO:
        return _portfolio_change(fact)
    if fact.phase is Phase.OVER:
        return Words(
            f"Data recovered: {name} prices are up to date again",
            ["Every day that was missed has now been judged.", *risk_lines(fact.subject)],
            f"{name} feed recovered",
        )
    last = f"last price {feed.last_day}" if feed.last_day else "no prices yet"
    details = [
        f"Cause: {feed.detail}.",
        "Until it recovers, silence does not mean calm. Every run tries again.",
    ]
    if feed.state is FeedState.LATE:
        details.append("If this source always lags, raise the market's delay_minutes.")
    phrase = f"{name} feed is {feed.state}"
    return Words(f"Data alert: {phrase}, {last}", details, phrase)


def source_change(fact: SourceChange) -> Words:
    name, provenance = fact.subject.market.name, fact.subject.provenance
    if fact.phase is Phase.OVER:
        return Words(
            f"Data recovered: {name} prices come from {provenance.first} again",
            ["Its prices have replaced the fallback's."],
            f"{name} back on its first source",
        )
    return Words(
        f"Data alert: {name} prices come from its fallback, as {provenance.first} is down",
        [
            f"Cause: {provenance.failure or 'its prices are late'}.",
            f"Alerts go on, with prices from {provenance.fallback}, "
            f"until {provenance.first} is back.",
        ],
        f"{name} on its fallback",
    )


def _portfolio_change(fact: FeedChange) -> Words:
    name = fact.subject.market.name
    if fact.phase is Phase.OVER:
        return Words(
            f"Data recovered: {name} has its risk figures again",
            ["The days between were judged by its earlier positions.", *risk_lines(fact.subject)],
            f"{name} recovered",
        )
    return Words(
        f"Data alert: {name} has no risk figures",
        [
            f"Cause: {fact.subject.feed.detail}.",
            "Until that is mended, silence does not mean calm.",
        ],
        f"{name} has no risk figures",
    )

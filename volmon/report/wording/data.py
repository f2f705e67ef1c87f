"""Words for prices that cannot be right."""

from volmon.alerts.alert import Phase
from volmon.alerts.data import BadPrice
from volmon.report.wording.words import Words


def bad_price(fact: BadPrice) -> Words:
    return Words(
        f"Data alert: {fact.subject.market.name} on {fact.day}, {fact.finding.note}",
        ["Check this price against another source."],
        "a false close undone" if fact.phase is Phase.OVER else "a suspect price",
    )

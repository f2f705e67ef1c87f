"""Words for the digest, whose subject gives an all-clear only when nothing stands in its way."""

from collections.abc import Sequence

from volmon import text
from volmon.alerts.alert import Status
from volmon.alerts.digest import Concern, Digest, Worry
from volmon.report.wording.words import LONGEST_SUBJECT, Words

_LABELS = {
    Worry.LIMIT: "limit broken",
    Worry.POSITIONS: "positions held or stale",
    Worry.UNCLEARED_LIMIT: "limit not yet cleared",
    Worry.NEAR_LIMIT: "near a limit",
    Worry.PAST_LIMIT: "earlier limit alert",
    Worry.HELD: "prices held",
    Worry.NO_PRICE: "no price",
    Worry.UNUSABLE_CLOSE: "unusable close",
    Worry.UNJUDGED_LIMIT: "limit not judged",
    Worry.BREACH: "VaR breach",
    Worry.CRISIS: "in crisis",
    Worry.RED_ZONE: "red zone",
    Worry.FALLBACK: "on its fallback",
}
_MOST_LISTED = 12


def digest(fact: Digest) -> Words:
    groups = {
        label: concerns
        for worry, label in _LABELS.items()
        if (concerns := [concern for concern in fact.concerns if concern.worry is worry])
    }
    details = [
        f"{label[0].upper()}{label[1:]}: {text.some(list(map(_dated, concerns)), _MOST_LISTED)}."
        for label, concerns in groups.items()
    ]
    mailed = [past.alert.headline for past in fact.earlier if past.status is Status.SENT]
    unsent = [
        f"{p.alert.headline} ({p.status})" for p in fact.earlier if p.status is not Status.SENT
    ]
    details += [*_latest(unsent), *map(str, fact.silences)]
    if fact.is_alone and not fact.earlier and not details:
        details = ["No alerts since the last digest."]
    return Words(_headline(fact, groups), details, "digest", recap=_latest(mailed))


def _latest(headlines: Sequence[str]) -> list[str]:
    more = len(headlines) - _MOST_LISTED
    rest = [f"`volmon alerts list` has {text.count(more, 'earlier alert')}."] if more > 0 else []
    return [*rest, *headlines[-_MOST_LISTED:]]


def _headline(fact: Digest, groups: dict[str, list[Concern]]) -> str:
    title = f"{fact.frequency.capitalize()} digest of {fact.day}"
    shocks = text.count(fact.shocks, "shock") if fact.shocks else "no shocks"
    if not groups:
        return f"{title}: {shocks}, all prices up to date"
    # Names give way to counts, the least urgent first, until every worry fits.
    for named in reversed(range(len(groups) + 1)):
        parts = [
            f"{label}: {_names(concerns)}" if place < named else f"{label} ({len(concerns)})"
            for place, (label, concerns) in enumerate(groups.items())
        ]
        headline = f"{title}: {'; '.join([*parts, shocks])}"
        if len(headline) <= LONGEST_SUBJECT:
            break
    return headline


def _names(concerns: Sequence[Concern]) -> str:
    return text.some([concern.subject.market.name for concern in concerns], 3)


def _dated(concern: Concern) -> str:
    days = text.some([str(day) for day in concern.days], 2, " and ")
    return concern.subject.market.name + (f" on {days}" if days else "")

"""Which famous events the shocks caught, beside the simple rules."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from volmon import text
from volmon.evaluation.desk import Desk, Mailing
from volmon.evaluation.detection import RULES, Detection
from volmon.evaluation.market import MarketBacktest
from volmon.report.backtest.wording import listed, spans_a_year


def events_paragraph(markets: Sequence[MarketBacktest]) -> str:
    scored = [market.detection for market in markets if market.detection.events]
    if not scored:
        return (
            f"It flagged {_shocks([market.detection for market in markets])}. No famous event was "
            "scored: none is listed for these days in a known region."
        )
    ours, fixed, z_score = (sum(len(d.rules[rule].caught) for d in scored) for rule in RULES)
    alerts = [sum(d.rules[rule].alerts for d in scored) for rule in RULES]
    events = sum(len(detection.events) for detection in scored)
    pooled = ", counting each once for each market" if len(scored) > 1 else ""
    rivals = (
        f"as often, a fixed size of move caught {fixed:,} and a RiskMetrics z-score {z_score:,}"
    )
    if len(set(alerts)) > 1:
        rivals = (
            f"as often in the long run, a fixed size of move caught {fixed:,} with "
            f"{text.count(alerts[1], 'alert')} and a RiskMetrics z-score {z_score:,} "
            f"with {alerts[2]:,}"
        )
    sentences = [
        f"Flagging {_shocks(scored)}, it caught "
        f"{ours:,} of {text.count(events, 'famous event')} "
        f"({text.percent(ours / events)}){pooled}.",
        f"Set to alert {rivals}{', so volmon lost' if max(fixed, z_score) > ours else ''}.",
    ]
    missed = Counter(name for detection in scored for name in detection.rules["volmon"].missed)
    if missed:
        where = ", in at least one market" if len(scored) > 1 else ""
        sentences.append(f"It missed{where}: {listed([name for name, _ in missed.most_common()])}.")
    return " ".join(sentences)


def desk_paragraph(desk: Desk) -> str:
    def outcome(mailing: Mailing) -> str:
        emails = text.count(len(mailing.days), "day")
        if spans_a_year(desk):
            emails += f" ({mailing.emails_per_year:.1f} a year)"
        events = len(mailing.caught) + len(mailing.missed)
        caught = f", catching {len(mailing.caught):,} of {text.count(events, 'famous event')}"
        return emails + (caught if events else "")

    waited = [name for name in desk.per_market.caught if name not in desk.caught]
    return (
        f"With a budget of {desk.budget:g} a year for the whole desk, shocks would have been "
        f"mailed at once on {outcome(desk)}. "
        f"With only each market's own budget, that is {outcome(desk.per_market)}."
        + (f" These would have waited for a later email: {listed(waited)}." if waited else "")
    )


def _shocks(detections: Sequence[Detection]) -> str:
    """With a yearly rate only where there is a year to take it over."""
    records = [detection.rules["volmon"] for detection in detections]
    shocks = text.count(sum(record.alerts for record in records), "shock")
    if not all(map(spans_a_year, detections)):
        return shocks
    each = " for each market" if len(records) > 1 else ""
    return f"{shocks} ({fmean(record.alerts_per_year for record in records):.1f} a year{each})"

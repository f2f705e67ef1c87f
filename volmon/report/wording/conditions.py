"""Words for the crisis regime, the Basel red zone and a breach of VaR."""

from volmon import text
from volmon.alerts.alert import Phase
from volmon.alerts.conditions import Breach, ConditionChange, CrisisChange, RedZone
from volmon.alerts.fact import DayFact
from volmon.analysis.health import is_too_short
from volmon.market.kinds import SeriesKind
from volmon.report.wording.portfolios import loss_lines
from volmon.report.wording.words import Words, risk_lines, subject_units, volatility_line


def crisis(fact: CrisisChange) -> Words:
    if fact.replaces:
        return _put_right(fact, "in crisis")
    subject, analysis, name = fact.subject, fact.analysis, fact.subject.market.name
    title, verb = ("Crisis", "entered") if fact.phase is Phase.NEW else ("Crisis over", "left")
    headline, details = f"{title}: {name} {verb} the crisis regime on {fact.day}", []
    if not fact.is_past:
        volatility = analysis.table["annualized_volatility"].iloc[-1]
        headline += f", volatility {subject_units(subject).volatility(volatility)}"
        rank = text.percent(min(analysis.regime["percentile"].iloc[-1], 0.999), 1)
        details.append(
            f"{volatility_line(subject, analysis)} That is above {rank} of its earlier days."
        )
    return Words(headline, [*details, *risk_lines(subject)], f"{name} {verb} crisis")


def red_zone(fact: RedZone) -> Words:
    if fact.replaces:
        return _put_right(fact, "in the Basel red zone")
    name = fact.subject.market.name
    return Words(
        f"Model health: {name} VaR entered the Basel red zone on {fact.day}",
        [
            "Losses have passed the 99% VaR too often for chance: treat it as too low.",
            *risk_lines(fact.subject),
            health_line(fact),
        ],
        f"{name} VaR in the red zone",
    )


def breach(fact: Breach) -> Words:
    name, (loss, limit) = fact.subject.market.name, _loss_and_limit(fact)
    if fact.replaces:
        now = (
            subject_units(fact.subject)
            .during(fact.row)
            .exposed_move(fact.analysis.table["log_return"].iloc[fact.row])
        )
        return Words(
            f"Correction: {name} did not breach its VaR on {fact.day}",
            [f"That day's P&L is now {now}. This replaces “{fact.replaces.headline}”."],
            f"{name} breach taken back",
        )
    note = fact.analysis.table["data_note"].iloc[fact.row]
    loss, notes = (f"an estimated {loss}", [f"Data note: {note}."]) if note else (loss, [])
    return Words(
        f"VaR breach: {name} lost {loss} on {fact.day}, beyond its 99% VaR of {limit}",
        [*notes, *loss_lines(fact.subject, fact.day), *risk_lines(fact.subject), health_line(fact)],
        f"{name} breached its VaR",
    )


def health_line(fact: DayFact) -> str:
    health = fact.analysis.health.iloc[fact.row]
    if not health["zone"]:
        return "No VaR forecast has been scored yet."
    counted = text.count(health["breaches"], "breach", "breaches")
    days = text.count(health["days"], "day")
    line = f"Basel zone {health['zone']} on {fact.day}: {counted} in {days}."
    if is_too_short(health["zone"], health["days"]):
        line = f"The VaR's record is too short to judge: {counted} in {days}."
    if health["breach"]:
        line += f" That day's loss breached its VaR of {_loss_and_limit(fact)[1]}."
    return line


def _loss_and_limit(fact: DayFact) -> tuple[str, str]:
    health, units = (
        fact.analysis.health.iloc[fact.row],
        subject_units(fact.subject).during(fact.row),
    )
    loss = units.exposure.adverse(health["log_return"])
    return units.exposed_loss(loss), units.exposed_loss(health["value_at_risk_99"])


def _put_right(fact: ConditionChange, state: str) -> Words:
    assert fact.replaces
    claim = f"{fact.subject.market.name} {'is' if fact.phase is Phase.NEW else 'is not'} {state}"
    is_fund = fact.subject.market.kind is SeriesKind.PORTFOLIO
    causes = "Positions, prices" if is_fund else "Prices"
    return Words(
        f"Correction: {claim}, as of {fact.day}",
        [
            f"This replaces “{fact.replaces.headline}”. {causes} or settings have changed since.",
            *risk_lines(fact.subject),
        ],
        claim,
    )

"""Words for a limit: its use, and its alerts."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from volmon import text
from volmon.alerts.alert import Phase
from volmon.alerts.limits import LimitChange, LimitUnjudged, clearing_share
from volmon.limits.gauges import LimitState, LimitUse
from volmon.limits.settings import Limit, Measure, Unit
from volmon.report.wording.portfolios import loss_lines, remedy_lines
from volmon.report.wording.words import Words, risk_lines

MEASURE_NAMES = {
    Measure.VALUE_AT_RISK: "99% VaR",
    Measure.EXPECTED_SHORTFALL: "97.5% ES",
    Measure.VOLATILITY: "volatility",
    Measure.LOSS: "day's loss",
    Measure.STRESS_LOSS: "stress loss",
    Measure.VAR_BREACH: "loss against VaR",
    Measure.RELATIVE_VALUE_AT_RISK: "relative VaR",
    Measure.BREACHES: "breaches in 250 days",
}
_IN_BRIEF = MEASURE_NAMES | {
    Measure.VALUE_AT_RISK: "VaR",
    Measure.EXPECTED_SHORTFALL: "ES",
    Measure.LOSS: "loss",
    Measure.VAR_BREACH: "breach",
    Measure.BREACHES: "breach count",
}
_SUFFIXES = {Unit.PER_CENT: "%", Unit.BASIS_POINTS: " bp", Unit.TIMES: " times"}
_MOST_DECIMALS = 6


def limit_name(limit: Limit, names: Mapping[Measure, str] = MEASURE_NAMES) -> str:
    """What it measures, such as "20-day 99% VaR of desk Hedges"."""
    parts = [
        limit.horizon and f"{limit.horizon}-day",
        names[limit.measure],
        limit.where and f"of {limit.group}",
        limit.scenario and f"in {limit.scenario}",
    ]
    return " ".join(part for part in parts if part and isinstance(part, str))


def value_in_words(use: LimitUse) -> str:
    """With enough decimals to tell it from the limit."""
    if math.isnan(use.value):
        return text.NO_VALUE
    return "none" if use.value <= 0 else _amount(use.value, use) + _of(use)


def _of(use: LimitUse) -> str:
    return use.per_cent_of and f" of {use.per_cent_of}"


def line_in_words(use: LimitUse) -> str:
    if use.limit.threshold:
        return f"{use.line:,.12g}{_SUFFIXES.get(use.unit, '')}"
    return text.NO_VALUE if math.isnan(use.line) else _amount(use.line, use)


def share_in_words(use: LimitUse) -> str:
    """Never 100% for what is over or under the limit."""
    if math.isnan(use.use):
        return text.NO_VALUE
    return text.percent(
        min(use.use, 0.99) if use.use < 1 else max(use.use, 1 + (use.use > 1) / 100)
    )


def state_in_words(use: LimitUse) -> str:
    if use.missing:
        return f"{use.state}{' when last known' * (use.state is LimitState.BROKEN)}: {use.missing}"
    return use.state.word + ", not yet cleared" * (use.state is not use.measured)


def use_in_words(use: LimitUse) -> str:
    """One line that stands alone."""
    if use.state is LimitState.UNKNOWN:
        return f"{use.market.name} {limit_name(use.limit)}: the limit {state_in_words(use)}"
    return f"{_against(use)}: {share_in_words(use)} used, {state_in_words(use)}"


def limit_lines(uses: Sequence[LimitUse], most: int) -> list[str]:
    """The first few in full, and the rest counted by their state."""
    rest = Counter(use.state.word for use in uses[most:])
    counts = ", ".join(f"{total:,} {state}" for state, total in rest.items())
    return [f"{use_in_words(use)}." for use in uses[:most]] + [f"Others: {counts}."] * bool(rest)


def limit_change(fact: LimitChange) -> Words:
    use, limit = fact.use, fact.use.limit
    name = f"{use.market.name} {limit_name(limit)}"
    title, verb = _title(fact)
    headline = f"{title}: {_against(use)} on {use.day}"
    details = [_excess(use)]
    if fact.old_line:
        details.append(f"The limit was {line_in_words(replace(use, line=fact.old_line))} before.")
    if use.is_due_to_announcement:
        details.append(f"An ordinary day would use about {text.percent(use.use / use.widening)}.")
    if use.stress:
        details.append(f"The loss is {use.stress}.")
    if use.missing:
        details.append(f"That is the last figure known: {use.missing}.")
    if math.isnan(use.value) and fact.is_correction:
        headline = f"{title}: {name} on {use.day} is withdrawn"
        details = ["That day no longer has a usable price."]
    if limit.measure.is_daily:
        details += loss_lines(fact.subject, fact.day, limit.where)
    else:
        details += _way_back(fact)
    return Words(
        headline,
        [*details, *([] if limit.where else risk_lines(fact.subject))],
        f"{use.market.name} {limit_name(limit, _IN_BRIEF)} limit {verb}",
        f"{title}: {_against(use)}" if use.day == fact.now.day and use.value > 0 else "",
    )


def _title(fact: LimitChange) -> tuple[str, str]:
    """For its headline, and for a phrase."""
    if fact.is_correction:
        return "Correction", "not broken"
    if fact.use.state is LimitState.MET:
        return "Limit cleared", "cleared"
    if fact.use.state is not LimitState.BROKEN:
        return ("Limit eased", "eased") if fact.phase is Phase.OVER else ("Limit warning", "near")
    if fact.use.use <= 1:  # it broke during a silence
        return "Limit broken earlier", "broken earlier"
    further = " further" * fact.has_grown
    return f"Limit broken{further}", f"broken{further}"


def _excess(use: LimitUse) -> str:
    over = f", and {_amount(use.value - use.line, use)} over" if use.use > 1 else ""
    over = over.replace("% over", " points over")
    return f"That is {share_in_words(use)} of the limit{over}."


def _way_back(fact: LimitChange) -> list[str]:
    use, now, amount = fact.use, fact.now, fact.subject.exposure.amount
    lines = [f"On {now.day}: {use_in_words(now)}."] if now.day != use.day else []
    if fact.remedy:
        lines += remedy_lines(
            fact.remedy, lambda figure: _amount(figure, replace(now, value=figure))
        )
    elif amount and now.unit is Unit.MONEY and now.use > 1:
        cut = text.money(math.ceil(abs(amount) * (1 - 1 / now.use)))
        lines.append(f"Smallest cut: {cut} of the position's {text.money(abs(amount))}.")
    if fact.phase is not Phase.OVER:
        when = "after five trading days below" if use.limit.follows_volatility else "below"
        level = clearing_share(use.limit) * use.line
        when, level = ("at", level // 1) if use.unit is Unit.BREACHES else (when, level)
        lines.append(f"It clears {when} {_amount(level, use)}.")
    return lines


def limit_unjudged(fact: LimitUnjudged) -> Words:
    name = f"{fact.use.market.name} {limit_name(fact.use.limit)}"
    return Words(
        f"Limit not judged: {name}, as {fact.use.missing}",
        ["Until it can be judged, silence does not mean that it is within the limit."],
        f"{name} limit not judged",
    )


def _against(use: LimitUse) -> str:
    limit, line = use.limit, "limit" if use.limit.threshold else "VaR"
    name = (
        f"{use.market.name} {limit_name(limit) if limit.threshold else MEASURE_NAMES[Measure.LOSS]}"
    )
    held = " if the held positions are right" * use.is_of_held_positions
    cause = f" ahead of {use.announcement}" if use.is_due_to_announcement else ""
    return f"{name} {value_in_words(use)}{cause}{held}, {line} {line_in_words(use)}"


def _amount(number: float, use: LimitUse) -> str:
    if use.unit is Unit.BREACHES:
        return text.number(number, 0)
    decimals = 0 if use.line >= 1000 else 1 if use.line >= 1 else 3
    while decimals < _MOST_DECIMALS and round(use.value, decimals) == round(use.line, decimals):
        decimals += 1
    return text.number(number, decimals) + _SUFFIXES.get(use.unit, "")

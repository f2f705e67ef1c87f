"""Words for a limit: its use, and its alerts."""

import math
from collections import Counter
from collections.abc import Sequence

from volmon import text
from volmon.alerts.alert import Phase
from volmon.alerts.limits import LimitChange, LimitUnjudged, clearing_share
from volmon.limits.gauges import LimitState, LimitUse
from volmon.limits.settings import Measure, Unit
from volmon.report.wording.words import Words, risk_lines

MEASURE_NAMES = {
    Measure.VALUE_AT_RISK: "99% VaR",
    Measure.EXPECTED_SHORTFALL: "97.5% ES",
    Measure.VOLATILITY: "volatility",
    Measure.LOSS: "day's loss",
    Measure.STRESS_LOSS: "stress loss",
    Measure.VAR_BREACH: "loss against VaR",
}
_SUFFIXES = {Unit.PER_CENT: "%", Unit.BASIS_POINTS: " bp", Unit.MONEY: ""}
_MOST_DECIMALS = 6


def value_in_words(use: LimitUse) -> str:
    """With enough decimals to tell it from the limit."""
    if math.isnan(use.value):
        return text.NO_VALUE
    return "none" if use.value <= 0 else _amount(use.value, use)


def line_in_words(use: LimitUse) -> str:
    if use.limit.threshold:
        return f"{use.line:,.12g}{_SUFFIXES[use.unit]}"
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
        return (
            f"{use.market.name} {MEASURE_NAMES[use.limit.measure]}: the limit {state_in_words(use)}"
        )
    return f"{_against(use)}: {share_in_words(use)} used, {state_in_words(use)}"


def limit_lines(uses: Sequence[LimitUse], most: int) -> list[str]:
    """The first few in full, and the rest counted by their state."""
    rest = Counter(use.state.word for use in uses[most:])
    counts = ", ".join(f"{total:,} {state}" for state, total in rest.items())
    return [f"{use_in_words(use)}." for use in uses[:most]] + [f"Others: {counts}."] * bool(rest)


def limit_change(fact: LimitChange) -> Words:
    use, limit = fact.use, fact.use.limit
    name = f"{use.market.name} {MEASURE_NAMES[limit.measure]}"
    if fact.phase is Phase.OVER:
        title, verb = (
            ("Correction", "not broken") if fact.is_correction else ("Limit cleared", "cleared")
        )
    elif fact.has_grown:
        title, verb = "Limit broken further", "broken further"
    elif use.state is LimitState.BROKEN:
        title, verb = "Limit broken", "broken"
    else:
        title, verb = "Limit warning", "near"
    details = [f"That is {share_in_words(use)} of the limit."]
    if math.isnan(use.value):
        details = ["That day no longer has a usable price."]
    if use.crisis:
        details.append(f"The loss is from peak to trough of {use.crisis}, the worst crisis.")
    if use.missing:
        details.append(f"That is the last figure known: {use.missing}.")
    if not limit.measure.is_daily and fact.now.day != use.day:
        details.append(f"On {fact.now.day}: {use_in_words(fact.now)}.")
    if not limit.measure.is_daily and fact.phase is not Phase.OVER:
        when = "" if limit.measure is Measure.STRESS_LOSS else "after five trading days "
        details.append(f"It clears {when}below {_amount(clearing_share(limit) * use.line, use)}.")
    return Words(
        f"{title}: {_against(use)} on {use.day}",
        [*details, *risk_lines(fact.subject)],
        f"{name} limit {verb}" if limit.threshold else f"{use.market.name} breach limit {verb}",
    )


def limit_unjudged(fact: LimitUnjudged) -> Words:
    name = f"{fact.use.market.name} {MEASURE_NAMES[fact.use.limit.measure]}"
    return Words(
        f"Limit not judged: {name}, as {fact.use.missing}",
        ["Until it can be judged, silence does not mean that it is within the limit."],
        f"{name} limit not judged",
    )


def _against(use: LimitUse) -> str:
    measure, line = (use.limit.measure, "limit") if use.limit.threshold else (Measure.LOSS, "VaR")
    name = f"{use.market.name} {MEASURE_NAMES[measure]}"
    held = " if the held positions are right" * use.is_of_held_positions
    return f"{name} {value_in_words(use)}{held}, {line} {line_in_words(use)}"


def _amount(number: float, use: LimitUse) -> str:
    decimals = 0 if use.line >= 1000 else 1 if use.line >= 1 else 3
    while decimals < _MOST_DECIMALS and round(use.value, decimals) == round(use.line, decimals):
        decimals += 1
    return text.number(number, decimals) + _SUFFIXES[use.unit]

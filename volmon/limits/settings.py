"""Limits as config.yaml states them: on what, how much, and in which unit."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from volmon.market.kinds import SeriesKind
from volmon.market.symbols import is_same
from volmon.portfolios.questions import HorizonDays, Where
from volmon.risk.instruments import IN_MONEY, Exposure
from volmon.settings import ANY_CASE, Settings
from volmon.text import some, suggest

EVERY_SUBJECT = "all"

Urgency = Literal["info", "warning", "shock", "extreme"]


class Measure(StrEnum):
    """Each value is the key that sets its limit."""

    VALUE_AT_RISK = "value_at_risk_above"
    EXPECTED_SHORTFALL = "expected_shortfall_above"
    VOLATILITY = "volatility_above"
    LOSS = "loss_above"
    STRESS_LOSS = "stress_loss_above"
    VAR_BREACH = "var_breach"
    RELATIVE_VALUE_AT_RISK = "relative_value_at_risk_above"
    BREACHES = "breaches_above"

    @property
    def is_daily(self) -> bool:
        """Whether it judges what happened on one day, where the others judge a standing risk."""
        return self in (Measure.LOSS, Measure.VAR_BREACH)


class Unit(StrEnum):
    """Each value is what follows the number."""

    PER_CENT = "%"
    BASIS_POINTS = "bp"
    MONEY = "money"
    TIMES = "times"
    BREACHES = "breaches"


_OVER_A_HORIZON = {
    Measure.VALUE_AT_RISK,
    Measure.EXPECTED_SHORTFALL,
    Measure.RELATIVE_VALUE_AT_RISK,
}
_OF_THE_WHOLE = {Measure.VAR_BREACH, Measure.RELATIVE_VALUE_AT_RISK, Measure.BREACHES}


@dataclass(frozen=True)
class Threshold:
    number: float
    unit: Unit

    def __str__(self) -> str:
        return f"{self.number:.12g}{'' if self.unit is Unit.PER_CENT else ' '}{self.unit}"


@dataclass(frozen=True)
class Limit:
    measure: Measure
    threshold: Threshold | None  # None for a VaR breach, whose threshold is each day's VaR
    warn_at: float | None  # as a share of the threshold
    severity: Urgency
    horizon: int | None = None  # in business days
    where: Where = ()  # the group that it is set on
    scenario: str = ""  # a saved one or a crisis, in place of the worst crisis

    @property
    def key(self) -> str:
        """What it is known by from run to run: all that it measures, and not its threshold."""
        scope = [self.threshold and self.threshold.unit, self.horizon, self.group, self.scenario]
        return " ".join([self.measure, *(str(each).casefold() for each in scope if each)])

    @property
    def group(self) -> str:
        return ", ".join(f"{column} {name}" for column, name in self.where)

    @property
    def is_of_today(self) -> bool:
        """Whether only today's positions give its figure, so that it has none for earlier days."""
        is_scoped = bool(self.horizon or self.where) and not self.measure.is_daily
        return is_scoped or self.measure in (Measure.STRESS_LOSS, Measure.RELATIVE_VALUE_AT_RISK)

    @property
    def follows_volatility(self) -> bool:
        """Whether its figure jumps with a day's move, and so must stay low for a week to clear."""
        return self.measure not in {Measure.STRESS_LOSS, *_OF_THE_WHOLE}

    def __str__(self) -> str:
        return f"{self.measure} {self.threshold or ''}".strip()

    @property
    def is_in_per_cent(self) -> bool:
        return self.threshold is not None and self.threshold.unit is Unit.PER_CENT

    def fits(self, exposure: Exposure) -> bool:
        if self.horizon or self.where or self.measure is Measure.RELATIVE_VALUE_AT_RISK:
            is_bp = self.threshold is not None and self.threshold.unit is Unit.BASIS_POINTS
            return exposure.kind is SeriesKind.PORTFOLIO and not is_bp
        return self.threshold is None or self.threshold.unit in {*units_of(exposure), Unit.BREACHES}


def units_of(exposure: Exposure) -> tuple[Unit, ...]:
    """Those that a limit on this position may be in, the most telling first."""
    own = Unit.BASIS_POINTS if exposure.kind is SeriesKind.RATE else Unit.PER_CENT
    return (Unit.MONEY, own) if exposure.has_money else (own,)


_AMOUNT = re.compile(r"(\d[\d_]*\.?\d*|\.\d+)(e\+?\d{1,2})?\s*(%|bp|money)?s?")


def _split(given: object, example: str) -> tuple[float, Unit | None]:
    found = _AMOUNT.fullmatch(str(given).strip().lower())
    number = float(found[1].replace("_", "") + (found[2] or "")) if found else 0
    if not found or not 0 < number < math.inf:
        raise ValueError(f"must be a number above 0, such as {example}; got {str(given)[:60]!r}")
    return number, Unit(found[3]) if found[3] else None


def _threshold(given: object, info: ValidationInfo) -> Threshold:
    """A bare number is a fraction or money where nobody could mean it as a percentage."""
    number, unit = _split(given, "5%, 25bp or 200000")
    if unit:
        return Threshold(number, unit)
    least, most = (1, 1000) if info.field_name == Measure.VOLATILITY else (0.25, 100)
    if number < least:
        return Threshold(100 * number, Unit.PER_CENT)
    if number > most:
        return Threshold(number, Unit.MONEY)
    if number < 1:
        spellings = f"{number:g}% or {100 * number:g}%"
    elif number < 100 * least:
        spellings = f"{number:g}% or {number / 100:#.{max(len(f'{number:g}'), 2)}g}"
    else:
        spellings = f"{number:g}%"
    raise ValueError(
        f"is {number:g}, whose unit is unclear; write {spellings} for per cent, "
        f"'{number:g} money' for money, or {number:g}bp for a rate"
    )


def _share(given: object) -> float:
    number, unit = _split(given, "80%")
    share = number / 100 if unit is Unit.PER_CENT else number
    if unit not in (None, Unit.PER_CENT) or share >= 1:
        raise ValueError(f"must be a share of the limit, such as 80% or 0.8; got {given}")
    return share


def _ratio(given: object) -> Threshold:
    number, unit = _split(str(given).lower().removesuffix("x"), "2")
    if unit not in (None, Unit.PER_CENT):
        raise ValueError(f"must be a multiple of the benchmark's VaR, such as 2; got {given}")
    return Threshold(number / 100 if unit else number, Unit.TIMES)


def _count(given: object) -> Threshold:
    number, unit = _split(given, "4")
    if unit or not number.is_integer():
        raise ValueError(f"must be a whole number of days, such as 4; got {given}")
    return Threshold(number, Unit.BREACHES)


_Threshold = Annotated[Threshold, PlainValidator(_threshold)]


class LimitSettings(Settings):
    """One entry under `limits`, which may set several limits on one subject."""

    subject: str = Field(alias="for", min_length=1)
    value_at_risk_above: _Threshold | None = None
    expected_shortfall_above: _Threshold | None = None
    volatility_above: _Threshold | None = None
    loss_above: _Threshold | None = None
    stress_loss_above: _Threshold | None = None
    var_breach: bool = False
    relative_value_at_risk_above: Annotated[Threshold, PlainValidator(_ratio)] | None = None
    breaches_above: Annotated[Threshold, PlainValidator(_count)] | None = None
    horizon: HorizonDays | None = None
    where: dict[str, str] = Field(default_factory=dict)
    scenario: str = ""
    warn_at: Annotated[float, PlainValidator(_share)] | None = None
    severity: Annotated[Urgency, ANY_CASE] = "shock"

    @property
    def is_for_all(self) -> bool:
        return self.subject.lower() == EVERY_SUBJECT

    def covers(self, symbol: str) -> bool:
        return self.is_for_all or is_same(self.subject, symbol)

    def limits(self) -> Iterator[Limit]:
        for measure in Measure:
            if given := getattr(self, measure):
                threshold = None if measure is Measure.VAR_BREACH else given
                horizon = self.horizon if measure in _OVER_A_HORIZON else None
                if horizon == 1 and measure is not Measure.RELATIVE_VALUE_AT_RISK:
                    horizon = None
                scenario = self.scenario if measure is Measure.STRESS_LOSS else ""
                scope = horizon, tuple(sorted(self.where.items())), scenario
                yield Limit(measure, threshold, self.warn_at, self.severity, *scope)

    def check(self, subjects: Mapping[str, Exposure]) -> None:
        """Raises ValueError unless each limit has one of these symbols to apply to."""
        covered = [exposure for symbol, exposure in subjects.items() if self.covers(symbol)]
        if not covered:
            remedy = suggest(
                self.subject,
                [*subjects, EVERY_SUBJECT],
                otherwise=f"add it under markets, or use {some([EVERY_SUBJECT, *subjects])}",
            )
            raise ValueError(f"has one for {self.subject[:60]!r}, which is not watched; {remedy}")
        for limit in self.limits():
            if not any(map(limit.fits, covered)):
                if limit.fits(IN_MONEY) and not replace(limit, threshold=None).fits(covered[0]):
                    raise ValueError(
                        f"has {limit} for {self.subject}, but only a portfolio has a horizon, "
                        "groups or a benchmark"
                    )
                units = " or ".join(dict.fromkeys(u for each in covered for u in units_of(each)))
                money = "" if Unit.MONEY in units else ", or give it an exposure or dv01 for money"
                raise ValueError(
                    f"has {limit} for {self.subject}, whose unit does not fit; "
                    f"write it in {units}{money}"
                )

    @model_validator(mode="after")
    def _require_a_limit(self) -> Self:
        if not self.model_fields_set & set(Measure):
            raise ValueError(f"sets no limit; add one of {', '.join(Measure)}")
        return self

    @model_validator(mode="after")
    def _refuse_a_scope_that_would_be_ignored(self) -> Self:
        measures = {limit.measure for limit in self.limits()}
        if self.horizon and not measures & _OVER_A_HORIZON:
            raise ValueError(
                f"has a horizon, which goes with {' or '.join(sorted(_OVER_A_HORIZON))}"
            )
        if self.horizon and Measure.LOSS in measures:
            raise ValueError(f"has a horizon, and {Measure.LOSS} is for one day; list them apart")
        if self.scenario and Measure.STRESS_LOSS not in measures:
            raise ValueError(f"has a scenario, which goes with {Measure.STRESS_LOSS}")
        if self.where and (whole := measures & _OF_THE_WHOLE):
            raise ValueError(f"has a where, but {min(whole)} is for a whole portfolio")
        return self

    @model_validator(mode="after")
    def _refuse_a_warning_that_could_be_a_level(self) -> Self:
        for limit in self.limits():
            if self.warn_at and limit.threshold and limit.is_in_per_cent:
                warning, line = 100 * self.warn_at, limit.threshold.number
                if warning < min(line, 50):
                    raise ValueError(
                        f"has warn_at {warning:g}%, which is a share of the limit; "
                        f"for a warning at {warning:g}% under a limit of {line:g}%, "
                        f"write warn_at: {warning / line:.0%}"
                    )
        return self


def limits_on(symbol: str, exposure: Exposure, entries: Iterable[LimitSettings]) -> list[Limit]:
    """An entry for all skips a subject that its unit does not fit, and yields to one by name."""
    covering = sorted((e for e in entries if e.covers(symbol)), key=lambda e: not e.is_for_all)
    limits = {(each.key, each.threshold): each for entry in covering for each in entry.limits()}
    return [limit for limit in limits.values() if limit.fits(exposure)]

"""Conditions that last: each subject's stage in each, and the one rule by which a stage changes.

A limit, a feed, a hold and a fallback differ only in how they are read. To add a condition:

    standings.tell("its name", Reading.of(is_so), ItsFact(subject=subject, day=day))

That gives the fact as NEW when the condition begins, as OVER when it ends, and otherwise nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from volmon.alerts.alert import Phase

if TYPE_CHECKING:  # the store imports this, and a rerun has no use for facts
    from volmon.alerts.fact import Fact

AnyFact = TypeVar("AnyFact", bound="Fact")


class Stage(IntEnum):
    CLEAR = 0
    WARNING = 1
    BROKEN = 2


class Condition(NamedTuple):
    name: str
    number: int = 0  # tells apart several of one name
    day: date | None = None  # set where each day stands alone

    def __str__(self) -> str:
        return " ".join(str(part) for part in self if part)


@dataclass(frozen=True)
class Notes:
    """What a condition's own rule needs to know at its next reading."""

    size: float | None = None
    line: float | None = None
    day: date | None = None


@dataclass(frozen=True)
class Reading:
    """The stage is at least `least`. One already higher may stay, up to `most`."""

    least: Stage
    most: Stage
    is_worse: bool = False  # enough to be told again
    cause: str = ""  # another one is told again too
    notes: Notes = Notes()

    @classmethod
    def of(cls, begins: bool, *, lasts: bool = False, cause: str = "") -> Self:
        """For a condition with no warning. While it `lasts`, one that has begun does not end."""
        least, most = (Stage.BROKEN if so else Stage.CLEAR for so in (begins, begins or lasts))
        return cls(least, most, cause=cause)


@dataclass(frozen=True)
class Standing:
    stage: Stage = Stage.CLEAR
    cause: str = ""
    heard: Stage = Stage.CLEAR  # the stage that people know of, which lags during a silence
    is_untold: bool = False  # it has got worse during a silence
    alerts: int = 0
    notes: Notes = Notes()


@dataclass(frozen=True)
class Change:
    """CONTINUING is a step down that leaves a warning."""

    condition: Condition
    phase: Phase
    before: Stage
    stage: Stage
    number: int

    def told_as(self, fact: AnyFact) -> AnyFact:
        topic = f"{self.stage.name.lower()}-{self.number}"
        return replace(fact, phase=self.phase, condition=str(self.condition), topic=topic)


def step(was: Standing, reading: Reading, *, is_silenced: bool) -> tuple[Standing, Phase | None]:
    """The next standing, and the phase of its alert if it has one.

    What a silence swallowed is told when the silence ends, if it still stands.
    """
    stage = max(reading.least, min(was.stage, reading.most))
    cause = reading.cause if reading.least else was.cause
    is_another = cause != was.cause
    worsens = stage > was.stage or (stage is Stage.BROKEN and (reading.is_worse or is_another))
    is_untold = stage > Stage.CLEAR and (worsens or was.is_untold)
    known, is_news = (was.stage, worsens) if is_silenced else (was.heard, is_untold)

    phase = None
    if stage > known or (is_news and stage == known):
        phase = Phase.ESCALATING if known and not is_another else Phase.NEW
    elif stage < known:
        phase = Phase.CONTINUING if stage else Phase.OVER
    heard = was.heard if is_silenced else stage
    alerts = was.alerts + (phase is not None)
    return Standing(stage, cause, heard, is_untold and is_silenced, alerts, reading.notes), phase


@dataclass
class Standings:
    """One subject's conditions through one run."""

    stored: Mapping[Condition, Standing]
    is_silenced: bool = False
    changed: dict[Condition, Standing] = field(default_factory=dict)

    def __getitem__(self, condition: Condition) -> Standing:
        return self.changed.get(condition) or self.stored.get(condition) or Standing()

    def advance(self, condition: Condition, reading: Reading) -> Change | None:
        was = self[condition]
        now, phase = step(was, reading, is_silenced=self.is_silenced)
        if now != was:
            self.changed[condition] = now
        before = was.stage if self.is_silenced else was.heard
        return Change(condition, phase, before, now.stage, was.alerts) if phase else None

    def tell(self, name: str, reading: Reading, fact: AnyFact) -> list[AnyFact]:
        change = self.advance(Condition(name), reading)
        return [change.told_as(fact)] if change else []

    def note(self, condition: Condition, notes: Notes) -> None:
        if notes != self[condition].notes:
            self.changed[condition] = replace(self[condition], notes=notes)

    def forget(self, condition: Condition) -> None:
        """End it without a word, so that it is news if it comes back."""
        if (blank := Standing(alerts=self[condition].alerts)) != self[condition]:
            self.changed[condition] = blank

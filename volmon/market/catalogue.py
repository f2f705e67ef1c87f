"""Named crises and famous market days, for scoring and for labels. The model never reads them.

The packaged lists are model-labelled from general knowledge. They measure recall only: an alert on
an unlisted day is not thereby false.
"""

import csv
import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from volmon.errors import InputError
from volmon.settings import Settings
from volmon.text import did_you_mean, suggest


class Crisis(Settings):
    """A window of days, both ends included. `name` is what people type after --crisis."""

    name: str = Field(min_length=1)
    title: str = Field(default_factory=lambda given: given.get("name", ""))
    start: datetime.date
    end: datetime.date

    @model_validator(mode="after")
    def _refuse_a_backward_window(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"must not end ({self.end}) before it starts ({self.start})")
        return self


class Event(Settings):
    """One day of a famous shock. Without regions it concerns every market.

    Rows that share a name are one event, which may reach each region on a different day.
    """

    name: str = Field(min_length=1)
    date: datetime.date
    regions: tuple[str, ...] = ()

    @field_validator("regions", mode="before")
    @classmethod
    def _split_words(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("regions")
    @classmethod
    def _lower_case(cls, regions: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(region.lower() for region in regions)

    def concerns(self, region: str | None) -> bool:
        return not self.regions or (region or "").lower() in self.regions


@dataclass(frozen=True)
class Catalogue:
    """Crises and events, each oldest first."""

    crises: tuple[Crisis, ...]
    events: tuple[Event, ...]

    @property
    def regions(self) -> list[str]:
        return sorted({region for event in self.events for region in event.regions})

    def crisis(self, name: str) -> Crisis:
        """Look up by short name or title, in any case. Raises InputError."""
        wanted = name.strip().lower()
        for crisis in self.crises:
            if wanted in (crisis.name.lower(), crisis.title.lower()):
                return crisis
        mentioned = [
            crisis.name
            for crisis in self.crises
            if wanted in f"{crisis.name} {crisis.title} {crisis.start.year}".lower()
        ]
        remedy = (
            did_you_mean(mentioned)
            if 0 < len(mentioned) <= 3
            else suggest(wanted, [crisis.name for crisis in self.crises])
        )
        raise InputError(f"no crisis is named {name!r}; {remedy} (`volmon crises` lists them)")

    def event_name(self, day: datetime.date, region: str | None) -> str | None:
        """A label for a market's shock.

        Without a region, only an event's first day counts: later ones are some region's own.
        """
        for event in self.events:
            if event.date == day and (
                event.concerns(region) or (region is None and self._begins(event))
            ):
                return event.name
        return None

    def _begins(self, event: Event) -> bool:
        return event.date == next(each.date for each in self.events if each.name == event.name)


def load_catalogue(crises: Iterable[Crisis] = (), events: Iterable[Event] = ()) -> Catalogue:
    """The packaged lists plus the user's, whose crises replace packaged ones of the same name."""
    packaged = _packaged()
    by_name = {crisis.name.lower(): crisis for crisis in (*packaged.crises, *crises)}
    return Catalogue(
        crises=tuple(sorted(by_name.values(), key=lambda crisis: crisis.start)),
        # The sort is stable, so the user's name for a day comes first and becomes its label.
        events=tuple(sorted((*events, *packaged.events), key=lambda event: event.date)),
    )


@cache
def _packaged() -> Catalogue:
    return Catalogue(
        crises=tuple(Crisis.of(**row) for row in _rows("crises.csv")),
        events=tuple(Event.of(**row) for row in _rows("events.csv")),
    )


def _rows(file_name: str) -> Iterable[dict[str, str]]:
    text = (files("volmon.market") / "data" / file_name).read_text(encoding="utf-8")
    return csv.DictReader(text.splitlines())

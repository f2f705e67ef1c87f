"""What may be asked of a portfolio beside its daily risk, as the config or a command says it."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from volmon.settings import Settings

Where = tuple[tuple[str, str], ...]  # columns, each with the label that a line must have
HorizonDays = Annotated[int, Field(ge=1, le=250)]


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


class Questions(Settings):
    by: Annotated[tuple[str, ...], BeforeValidator(_as_list), Field(max_length=20)] = ()
    benchmark: str | None = Field(default=None, min_length=1)
    horizon: HorizonDays | None = None

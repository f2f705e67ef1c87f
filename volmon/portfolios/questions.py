"""What may be asked of a portfolio beside its daily risk, as the config or a command says it."""

from typing import Annotated

from pydantic import Field

from volmon.settings import ONE_OR_MORE, Settings

Where = tuple[tuple[str, str], ...]  # columns, each with the label that a line must have
HorizonDays = Annotated[int, Field(ge=1, le=250)]


class Questions(Settings):
    by: Annotated[tuple[str, ...], ONE_OR_MORE, Field(max_length=20)] = ()
    benchmark: str | None = Field(default=None, min_length=1)
    horizon: HorizonDays | None = None

"""A watched market, and where its prices come from."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from volmon.errors import InputError
from volmon.market.calendars import exchange_code
from volmon.market.identity import Market, describe_market
from volmon.risk.exposure import Exposure
from volmon.sources.options import FILE_SUFFIXES, ReadOptions
from volmon.text import one_line


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if not str(path).isprintable():
        raise ValueError("must be a plain path; in double quotes, write / for \\")
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError(f"names the home folder of an unknown user, {path.parts[0]}") from None


ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]


class MarketSettings(ReadOptions):
    """The inherited options apply to `file`."""

    symbol: str = Field(min_length=1, max_length=200)
    name: str | None = None
    file: ConfigPath | None = None
    file_symbol: str | None = None  # its symbol inside the file, if not the same
    calendar: str | None = None
    region: str | None = None
    exposure: float | None = Field(default=None, gt=0)
    delay_minutes: int | None = Field(default=None, ge=0, le=7 * 24 * 60)

    @property
    def market(self) -> Market:
        return describe_market(
            self.symbol,
            name=one_line(self.name or "") or None,
            calendar=self.calendar,
            region=self.region,
            from_file=self.file is not None,
        )

    @property
    def position(self) -> Exposure:
        return Exposure(self.market.kind, self.exposure)

    @property
    def read_options(self) -> ReadOptions:
        given = {option: getattr(self, option) for option in ReadOptions.model_fields}
        return ReadOptions.of(**given | {"symbol": self.file_symbol})

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_source(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if "," in given and not given.lower().endswith(FILE_SUFFIXES):
            raise ValueError(f"must be one symbol, got {given!r}; give each its own `- ` line")
        if given.lower().endswith(FILE_SUFFIXES):
            return {"symbol": Path(given).stem, "file": given}
        return {"symbol": given}

    @field_validator("symbol")
    @classmethod
    def _keep_to_one_line(cls, symbol: str) -> str:
        return one_line(symbol)

    @field_validator("calendar")
    @classmethod
    def _require_a_known_calendar(cls, calendar: str) -> str:
        try:
            return exchange_code(calendar)
        except InputError as error:
            raise ValueError(f"is wrong: {error}") from None

    @model_validator(mode="after")
    def _require_a_file_for_its_options(self) -> Self:
        given = self.model_fields_set & {*ReadOptions.model_fields, "file_symbol"} - {"symbol"}
        if given and self.file is None:
            raise ValueError(
                f"has {min(given)}, which only applies to a file; add file: or drop it"
            )
        return self

"""The base of every settings class, and validation errors in plain words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from volmon.errors import InputError
from volmon.text import suggest

_EXPECTED = {
    "bool_parsing": "true or false",
    "date_from_datetime_parsing": "a date such as 2008-09-15",
    "date_type": "a date such as 2008-09-15",
    "dict_type": "indented `key: value` lines",
    "finite_number": "a finite number",
    "float_parsing": "a plain number, such as 2000000 or 0.94",
    "float_type": "a plain number, such as 2000000 or 0.94",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "model_type": "indented `key: value` lines",
    "path_type": "a path",
    "string_type": "text",
    "string_too_short": "some text",
    "tuple_type": "a list, with `- ` before each item",
}


def _fold_case(choice: object) -> object:
    return choice.strip().lower() if isinstance(choice, str) else choice


ANY_CASE = BeforeValidator(_fold_case)  # for Annotated choices, so that STARTTLS is starttls


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str | dict) else given


ONE_OR_MORE = BeforeValidator(_as_list)


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if not str(path).isprintable():
        raise ValueError("must be a plain path; in double quotes, write / for \\")
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError(f"names the home folder of an unknown user, {path.parts[0]}") from None


ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys. A key without a value takes its default.

    A validator's message completes a sentence that starts with the key: "must be above 0".
    """

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                context = {"key": str(key), "remedy": suggest(str(key), known)}
                raise PydanticCustomError("unknown_key", "is not a setting; {remedy}", context)
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Build from arguments. Raises InputError."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(explain(error)) from None


def explain(error: ValidationError) -> str:
    """The first problem, as "model.discount must be ..."."""
    problem = error.errors()[0]
    place = list(problem["loc"])
    if problem["type"] == "unknown_key":
        place.append(problem["ctx"]["key"])
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
    return f"{key.lstrip('.')} {_complaint(problem)}".strip()


def _complaint(problem: ErrorDetails) -> str:
    kind = problem["type"]
    if kind == "missing":
        return "is required; add it"
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind == "unknown_key":
        return problem["msg"]
    wanted = _EXPECTED.get(kind) or problem["msg"].removeprefix("Input should be ")
    given = problem["input"]
    # A nested value or a URL could hold a secret typed in the wrong place.
    is_private = isinstance(given, Mapping | list) or "://" in str(given)
    got = "" if is_private else f", got {str(given)[:60]!r}"
    return f"must be {wanted}{got}"

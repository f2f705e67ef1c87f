"""Which model forecasts volatility, and for whom."""

from enum import IntEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, ValidationInfo, field_validator

from volmon.settings import ANY_CASE, Settings

DEFAULT_DISCOUNT = 0.94
DEFAULT_SHOCKS_PER_YEAR = 3
# Both plain forecasts have a finite variance only while discount / (1 − discount) exceeds 2.
LOWEST_DISCOUNT = 0.67
# Beyond about one a week, a flagged day is no longer a shock.
MOST_SHOCKS_PER_YEAR = 50


class Tail(IntEnum):
    """The side on which a position loses. Its loss is the move times this."""

    LOWER = -1
    UPPER = 1


def _check_shock_budget(shocks_per_year: float) -> float:
    if not 0 < shocks_per_year <= MOST_SHOCKS_PER_YEAR:
        raise ValueError(
            f"must be above 0 and at most {MOST_SHOCKS_PER_YEAR}, got {shocks_per_year:g}"
        )
    return shocks_per_year


ShockBudget = Annotated[float, AfterValidator(_check_shock_budget)]


class ShockSettings(Settings):
    shocks_per_year: ShockBudget = DEFAULT_SHOCKS_PER_YEAR


class ModelSettings(Settings):
    """`discount` belongs to the plain filters; left out, it is 0.94."""

    name: Annotated[Literal["adaptive", "normal", "laplace"], ANY_CASE] = "adaptive"
    discount: float | None = None

    @field_validator("discount")
    @classmethod
    def _check_discount(cls, discount: float | None, info: ValidationInfo) -> float | None:
        if discount is None:
            return None
        if info.data.get("name") == "adaptive":
            raise ValueError(
                "must be left out for the adaptive model, which weighs several memories itself; "
                "remove it, or choose the model normal or laplace"
            )
        if not 0 < discount <= 1:
            raise ValueError(
                f"must be at least {LOWEST_DISCOUNT} and at most 1, such as {DEFAULT_DISCOUNT}; "
                f"got {discount:g}"
            )
        if discount < LOWEST_DISCOUNT:
            raise ValueError(
                f"must be at least {LOWEST_DISCOUNT}, the lowest that leaves the forecast "
                f"a finite variance; got {discount:g}"
            )
        return discount

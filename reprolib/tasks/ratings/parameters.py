"""The task's own parameters, and what each profile caps."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from reprolib.study.parameters import Parameters, Profile


class Limits(NamedTuple):
    ratings: int | None
    items: int | None  # the most rated. Most models' cost follows the items, however few their ratings.
    iterations: int


LIMITS: dict[Profile, Limits] = {
    "quick": Limits(100_000, 2_000, 20),
    "standard": Limits(1_500_000, None, 50),
    "full": Limits(None, None, 50),
}


class RatingParameters(Parameters):
    relevant_from: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Literal["auto"] = "auto"
    max_ratings: int = Field(0, ge=0, strict=True)  # 0 leaves it to the profile

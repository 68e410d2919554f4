"""The task's own parameters, and what each profile caps."""

from typing import Annotated, Literal

from pydantic import Field

from reprolib.study.parameters import Parameters, Profile

MAX_RATINGS: dict[Profile, int | None] = {"quick": 100_000, "standard": 1_500_000, "full": None}


class RatingParameters(Parameters):
    relevant_from: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Literal["auto"] = "auto"
    max_ratings: int = Field(0, ge=0, strict=True)  # 0 leaves it to the profile

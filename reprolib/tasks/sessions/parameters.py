"""The task's own parameters, and what each profile caps."""

from typing import NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from reprolib.study.parameters import Parameters, Profile
from reprolib.tasks.sessions.sessions import Rules

PAPER = Rules()


class Limits(NamedTuple):
    plays: int | None
    validation_targets: int  # which every trial ranks
    targets: int


LIMITS: dict[Profile, Limits] = {
    "quick": Limits(120_000, 1_000, 2_000),
    "standard": Limits(1_000_000, 5_000, 20_000),
    "full": Limits(None, 10_000, 100_000),
}


class SessionParameters(Parameters):
    gap_minutes: float = Field(PAPER.gap_minutes, gt=0, strict=True, allow_inf_nan=False)
    min_length: int = Field(PAPER.min_length, ge=2, strict=True)
    max_length: int = Field(PAPER.max_length, strict=True, validate_default=True)
    part_length: int = Field(PAPER.part_length, ge=2, le=200, strict=True)
    min_part: int = Field(PAPER.min_part, ge=1, strict=True)
    max_plays: int = Field(0, ge=0, strict=True)  # 0 leaves it to the profile

    @field_validator("max_length")
    @classmethod
    def _admits_a_session(cls, max_length: int, given: ValidationInfo) -> int:
        if max_length < given.data.get("min_length", 0):
            raise ValueError(f"it is below min_length, {given.data['min_length']}")
        return max_length

    @property
    def rules(self) -> Rules:
        return Rules(*(getattr(self, name) for name in Rules._fields))

"""The task's own parameters, and what each profile caps."""

from typing import NamedTuple

from pydantic import Field

from reprolib.study.parameters import Parameters, Profile
from reprolib.tasks.adoptions.simulator import Dials


class Limits(NamedTuple):
    users: int | None  # positive rows, of which a user has one under `paper`
    epochs: int  # of a tuned model


LIMITS: dict[Profile, Limits] = {
    "quick": Limits(1_200, 8),
    "standard": Limits(30_000, 24),
    "full": Limits(None, 40),
}
MORE_IN_A_TRIAL = 4  # times those users


class AdoptionParameters(Parameters):
    personal_effect: float = Field(Dials().personal_effect, ge=0, le=0.25, strict=True)
    self_selection: float = Field(Dials().self_selection, ge=0, le=5, strict=True)
    max_users: int = Field(0, ge=0, strict=True)  # 0 leaves it to the profile

    @property
    def dials(self) -> Dials:
        return Dials(self.personal_effect, self.self_selection)

    def profile_for(self, evidence: str) -> Profile:
        return (
            "standard"
            if self.profile == "auto" and self.data.startswith("simulated")
            else super().profile_for(evidence)
        )

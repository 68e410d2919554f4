"""A study file: a list of runs, or a plan that also registers their seed and margins before any test figure is seen."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, ValidationError

from reprolib.errors import InputError


class Listed(BaseModel):
    """One run of a study file."""

    model_config = ConfigDict(extra="forbid")

    chapter: str = Field(pattern=r"^\w+$")
    name: str = Field(pattern=r"^[\w-]+$")
    parameters: dict[str, Any] = {}
    # By claim, then by protocol and recipe, as in "strict, tuned", then by comparison.
    margins: dict[str, dict[str, dict[str, NonNegativeFloat]]] = {}

    @property
    def names(self) -> tuple[str, str]:
        """Two chapters may each have a run of one name."""
        return self.name, f"{self.chapter}/{self.name}"


class Plan(BaseModel):
    """A plain list of runs is a plan with no ``status`` and no ``seed``."""

    model_config = ConfigDict(extra="forbid")

    status: Literal["draft", "frozen"] | None = None
    seed: NonNegativeInt | None = None
    runs: list[Listed]
    claims: dict[str, dict[str, Any]] = {}  # the runs that each is `decided_by`, and for readers its parts and power
    deviations: list[str] = []  # each change since it was frozen, with its reason

    @classmethod
    def read(cls, file: Path) -> "Plan":
        try:
            content = yaml.safe_load(file.read_bytes())
            return cls.model_validate(content if isinstance(content, dict) else {"runs": content})
        except (OSError, yaml.YAMLError, RecursionError) as error:
            raise InputError(f"Could not read {file}: {error}") from error
        except ValidationError as error:
            fault = error.errors()[0]
            steps = (
                f"entry {part + 1}" if isinstance(part, int) else part for part in fault["loc"][1:] or fault["loc"]
            )
            raise InputError(
                f"{file} must list runs with a chapter, name and parameters. {', '.join(steps)}: {fault['msg']}."
            ) from None

    @property
    def digest(self) -> str:
        """Of its content, whatever its comments and line ends."""
        return hashlib.sha256(json.dumps(self.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()

    def check_seed(self, seed: Any) -> None:
        if self.status == "draft" and seed == self.seed:
            raise InputError(
                "The plan is a draft, and its seed is kept for when it is frozen. Run a copy with -p seed 0."
            )

    def admits(self, run: Listed, used: Mapping[str, Any]) -> bool:
        """Whether a run that ``used`` these parameters counts. Under a frozen plan they must be the plan's own."""
        planned = {name: value for name, value in run.parameters.items() if name != "data"} | {"seed": self.seed}
        return self.status != "frozen" or all(used.get(name) == value for name, value in planned.items())

    def run_of(self, chapter: str, dataset: str) -> Listed:
        if not (found := [run for run in self.runs if (run.chapter, run.name) == (chapter, dataset)]):
            raise InputError(f"The plan has no run of {chapter} named {dataset}, which is the name of this data.")
        return found[0]

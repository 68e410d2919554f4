"""Which ablations, sweeps and runs as published a study does, from the parameter ``extras``."""

from collections.abc import Sequence

from reprolib.errors import InputError, choices
from reprolib.study.blocks import Run
from reprolib.study.claims import Arm, Claim
from reprolib.study.parameters import parse_names


class Extras:
    """All of them, or those that decide the named claims."""

    def __init__(self, claims: Sequence[Claim], text: str) -> None:
        names, allowed = parse_names(text) or [""], ["all", "none", *(claim.id for claim in claims)]
        if unknown := [name for name in names if name not in allowed]:
            raise InputError(f"extras names {unknown[0]!r}, which is no claim. {choices(unknown[0], allowed)}")
        self.has_all = "all" in names
        self.runs = {
            Run(*under, *arm)
            for claim in claims
            if claim.id in names
            for under in claim.deciding_conditions
            for comparison in claim.comparisons
            for arm in (comparison.first, comparison.second)
            if comparison.decides and isinstance(arm, Arm)
        }

    def include(self, run: Run) -> bool:
        """A model counts if any of its points does."""
        return self.has_all or run in self.runs or any(run == one._replace(setting="") for one in self.runs)

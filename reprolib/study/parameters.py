"""The parameters that every chapter takes, validated before any work starts."""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from reprolib.data.headers import parse_columns
from reprolib.data.reading import Dates, Decimal, Reading
from reprolib.errors import InputError, choices
from reprolib.storage import user_path

Profile = Literal["quick", "standard", "full"]


class Budget(NamedTuple):
    repeats: int
    trials: int
    # For as-published, whose small batches make it the slowest recipe, and for what decides no claim.
    side_repeats: int

    def repeats_for(self, protocol: str, recipe: str) -> int:
        return self.side_repeats if protocol == "cold" or recipe == "as-published" else self.repeats


BUDGETS: dict[Profile, Budget] = {"quick": Budget(3, 3, 3), "standard": Budget(5, 12, 3), "full": Budget(10, 50, 10)}


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_min_length=1)

    data: str = "auto"
    profile: Literal["auto", Profile] = "auto"
    seed: int = Field(0, ge=0, strict=True)
    device: str = "auto"
    jobs: int = Field(0, ge=0, strict=True)  # 0 is one for each core, up to four
    scheduler: str = "none"
    results_dir: str = "auto"
    save_models: bool = True
    encoding: str = "auto"
    columns: str = "auto"
    dates: Dates = "auto"
    decimal: Decimal = "auto"

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, encoding: str) -> str:
        try:
            "a".encode("utf-8" if encoding == "auto" else encoding)
        except LookupError:
            raise ValueError("should be 'auto', or an encoding such as 'cp1251', 'gbk' or 'shift_jis'") from None
        return encoding

    @field_validator("columns", mode="before")
    @classmethod
    def _columns_are_pairs(cls, columns: Any) -> Any:
        """A study file, or JSON on a command line, gives them as a mapping."""
        if isinstance(columns, str) and columns.startswith("{"):
            columns = json.loads(columns)
        if isinstance(columns, Mapping):
            columns = ",".join(f"{ours}={theirs}" for ours, theirs in columns.items())
        if isinstance(columns, str) and columns != "auto":
            parse_columns(columns)
        return columns

    @field_validator("device")
    @classmethod
    def _device_is_present(cls, device: str) -> str:
        if device in ("auto", "cpu"):
            return device
        if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
            raise ValueError("should be 'auto', 'cpu', 'cuda' or 'cuda:N'")
        import torch  # which reading data does not wait for

        if int(match[1] or 0) >= torch.cuda.device_count():
            raise ValueError(f"this machine has {torch.cuda.device_count()} CUDA devices; use 'cpu'")
        return device

    @field_validator("scheduler")
    @classmethod
    def _scheduler_can_be_reached(cls, scheduler: str) -> str:
        if scheduler != "none" and not re.fullmatch(r"\S+:\d+", scheduler):
            raise ValueError("should be 'none', or the address of a Dask scheduler such as 'tcp://10.0.0.5:8786'")
        if scheduler != "none" and not find_spec("distributed"):
            raise ValueError('it needs Dask, which pip install "dask[distributed]" brings')
        return scheduler

    @classmethod
    def checked(cls, values: Mapping[str, Any], as_text: bool = False) -> Self:
        for name in values:
            if name not in cls.model_fields:
                raise InputError(f"There is no parameter {name!r}. {choices(name, cls.model_fields)}")
        try:
            return cls.model_validate_strings(values) if as_text else cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise InputError(f"The parameter {fault['loc'][0]} cannot be {fault['input']!r}: {cause}.") from None

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read a notebook's ``globals()``. papermill only warns of a misspelt name, so its cell is checked too."""
        injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
        nodes = (node for cell in injected for node in ast.walk(ast.parse(cell)))
        names = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        names = [name for name in names if not name.startswith("PAPERMILL_")]
        return cls.checked({name: namespace[name] for name in [*cls.model_fields, *names]})

    @property
    def asked_data(self) -> str:
        # Set by the notebook tests, which must run on demo data whatever the machine holds.
        return "demo" if self.data == "auto" and os.environ.get("REPROLIB_AUTO_IS_DEMO") else self.data

    def reading(self) -> Reading:
        columns = {} if self.columns == "auto" else parse_columns(self.columns)
        return Reading(self.encoding, columns, self.dates, self.decimal)

    def folder(self, chapter: str, dataset: str) -> Path:
        return Path("results", chapter, dataset) if self.results_dir == "auto" else user_path(self.results_dir)

    def profile_for(self, evidence: str) -> Profile:
        if self.profile != "auto":
            return self.profile
        return "quick" if evidence == "synthetic" else "standard"

    @property
    def torch_device(self) -> str:
        # No run has been checked on a GPU, so CUDA is used only when it is asked for by name.
        return "cpu" if self.device == "auto" else self.device


def data_root() -> Path | None:
    """The folder that ``REPROLIB_DATA`` names."""
    name = os.environ.get("REPROLIB_DATA")
    if name and not user_path(name).is_dir():
        raise InputError(f"REPROLIB_DATA is {name}, which is not a folder.")
    return user_path(name) if name else None


def data_path(text: str) -> Path:
    """A relative path is looked for in the working folder, then under ``REPROLIB_DATA``."""
    path = user_path(text)
    if not path.exists() and (root := data_root()) and (root / path).exists():
        return root / path
    return path


def existing_path(data: str, official_names: Iterable[str]) -> Path:
    """The path that the ``data`` parameter names."""
    if not (path := data_path(data)).exists():
        allowed = ["auto", "demo", *official_names, "a path"]
        raise InputError(f"There is no file or folder at {data}. {choices(data, allowed)}")
    return path


def under_data_root(*names: str) -> str | None:
    """The whole path of the first of these that ``REPROLIB_DATA`` holds."""
    root = data_root()
    return next((str(root.resolve() / name) for name in names if (root / name).exists()), None) if root else None

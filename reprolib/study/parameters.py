"""The parameters that every chapter takes, validated before any work starts."""

import ast
import json
import os
import re
from collections.abc import Mapping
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


BUDGETS: dict[Profile, Budget] = {"quick": Budget(3, 2, 2), "standard": Budget(5, 12, 3), "full": Budget(10, 50, 10)}


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_min_length=1)

    data: str = "auto"
    profile: Literal["auto", Profile] = "auto"
    models: str = "all"
    protocols: str = "all"
    extras: str = "all"
    repeats: int = Field(0, ge=0, strict=True)  # 0 takes the profile's
    trials: int = Field(0, ge=0, strict=True)  # 0 takes the profile's
    settings: str = "none"
    seed: int = Field(0, ge=0, strict=True)
    device: str = "auto"
    jobs: int = Field(0, ge=0, strict=True)  # 0 is one for each core, up to four
    scheduler: str = "none"
    results_dir: str = "auto"
    save_models: bool = True
    resume: Literal["auto", "trust"] = "auto"
    plan: str = "none"
    encoding: str = "auto"
    columns: str = "auto"
    dates: Dates = "auto"
    decimal: Decimal = "auto"
    not_rated: str = "auto"

    @field_validator("not_rated")
    @classmethod
    def _codes_are_numbers(cls, codes: str) -> str:
        if not re.fullmatch(r"auto|none|((-?\d+(\.\d+)?|blank)(, ?|$))+", codes):
            raise ValueError("should be 'auto', 'none', or the ratings that stand for none, such as '99' or '-1,blank'")
        return codes

    @field_validator("results_dir", mode="before")
    @classmethod
    def _folder_is_text(cls, folder: Any) -> Any:
        """papermill has already made 202701 of 2027_01."""
        if isinstance(folder, int | float):
            raise ValueError("it was taken as a number, which may change it; give it as text, with -r in place of -p")
        return folder

    @field_validator("data", "results_dir", "plan", mode="before")
    @classmethod
    def _paths_are_text(cls, path: Any) -> Any:
        return str(path) if isinstance(path, Path) else path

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

    @field_validator("models", "protocols", "extras", mode="before")
    @classmethod
    def _names_have_commas(cls, names: Any) -> Any:
        """Python and a study file may give a list."""
        return ",".join(map(str, names)) if isinstance(names, list | tuple) else names

    @field_validator("settings", mode="before")
    @classmethod
    def _settings_are_pairs(cls, settings: Any) -> Any:
        """Python and a study file may give a mapping: by `model.name`, or by the model and then the name."""
        if isinstance(settings, Mapping):
            pairs = [
                pair
                for key, given in settings.items()
                for pair in (
                    [(f"{key}.{name}", value) for name, value in given.items()]
                    if isinstance(given, Mapping) and "." not in key
                    else [(key, given)]
                )
            ]
            settings = ",".join(f"{key}={json.dumps(value, default=float)}" for key, value in pairs) or "none"
        if isinstance(settings, str):
            parse_settings(settings)
        return settings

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
        try:  # a device is counted even where its driver or its chip is too old
            torch.ones(1, device=device).sum().item()
        except (RuntimeError, AssertionError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ValueError(f"torch {torch.__version__} cannot use that GPU ({cause}); use 'cpu'") from None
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
            given = fault["input"]
            shown = f"a {type(given).__name__}" if "\n" in repr(given) else repr(given)
            raise InputError(f"The parameter {fault['loc'][0]} cannot be {shown}: {cause}.") from None

    @classmethod
    def in_notebook(cls, namespace: Mapping[str, Any]) -> dict[str, Any]:
        """Those in a notebook's ``globals()``, and all that papermill set, since it only warns of a misspelt name."""
        injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
        nodes = (node for cell in injected for node in ast.walk(ast.parse(cell)))
        names = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        names = [name for name in names if not name.startswith("PAPERMILL_")]
        return {name: namespace[name] for name in [*cls.model_fields, *names] if name in namespace}

    @property
    def asked_data(self) -> str:
        # Set by the notebook tests, which must run on demo data whatever the machine holds.
        return "demo" if self.data == "auto" and os.environ.get("REPROLIB_AUTO_IS_DEMO") else self.data

    def reading(self) -> Reading:
        columns = {} if self.columns == "auto" else parse_columns(self.columns)
        named = re.findall(r"[-\d.]+|nan", self.not_rated.replace("blank", "nan"))
        codes = None if self.not_rated == "auto" else list(map(float, named))
        return Reading(self.encoding, columns, self.dates, self.decimal, codes)

    def folder(self, chapter: str, dataset: str) -> Path:
        return Path("results", chapter, dataset) if self.results_dir == "auto" else user_path(self.results_dir)

    def profile_for(self, evidence: str) -> Profile:
        if self.profile != "auto":
            return self.profile
        return "quick" if evidence == "synthetic" else "standard"

    def budget(self, profile: Profile) -> Budget:
        usual = BUDGETS[profile]
        repeats = self.repeats or usual.repeats
        return Budget(repeats, self.trials or usual.trials, min(repeats, usual.side_repeats))

    @property
    def torch_device(self) -> str:
        # No run has been checked on a GPU, so CUDA is used only when it is asked for by name.
        return "cpu" if self.device == "auto" else self.device


def parse_names(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def parse_settings(text: str) -> dict[tuple[str, str], Any]:
    """From ``dae.noise=0.3,ease.penalty=500`` to a value for each model and name."""
    settings = {}
    for pair in re.split(r",(?=[^,=\]}]*=)", text.strip(", ")) if text != "none" else []:
        if not (match := re.fullmatch(r"\s*([\w-]+)\.(\w+)\s*=\s*(\S.*?)\s*", pair)):
            raise ValueError("should be 'none', or pairs such as 'dae.noise=0.3,ease.penalty=500'")
        if match.group(1, 2) in settings:
            raise ValueError(f"it gives {match[1]}.{match[2]} twice")
        try:
            settings[match[1], match[2]] = json.loads(match[3])
        except ValueError:
            settings[match[1], match[2]] = match[3]
    return settings

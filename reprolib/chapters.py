"""The chapters by name. A chapter's code is imported only when it is needed."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from reprolib.errors import InputError, choices

if TYPE_CHECKING:
    from reprolib.study.parameters import Parameters

CHAPTERS = ("cprfa", "dae", "health", "word2vec")


def part_of(chapter: str, module: str) -> ModuleType:
    if chapter not in CHAPTERS:
        raise InputError(f"There is no chapter {chapter!r}. {choices(str(chapter), CHAPTERS)}")
    return import_module(f"reprolib.{chapter}.{module}")


def typed_parameters(chapter: str, pairs: Iterable[tuple[str, str]]) -> "Parameters":
    """From the names and values of a command line."""
    values: dict[str, str] = {}
    for name, text in pairs:
        if name in values and name != "columns":
            raise InputError(f"The parameter {name} is given twice.")
        values[name] = f"{values[name]},{text}" if name in values else text
    return parameters_class(chapter).checked(values, as_text=True)


def parameters_class(chapter: str) -> "type[Parameters]":
    return getattr(part_of(chapter, "parameters"), f"{chapter.capitalize()}Parameters")

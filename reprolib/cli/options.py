"""A chapter's parameters from the words of a command line."""

from collections.abc import Iterable

from reprolib import registry
from reprolib.errors import InputError
from reprolib.study.parameters import Parameters

LISTS = ("columns", "models", "not_rated", "protocols", "settings")  # these may be given in several parts


def typed_parameters(chapter: str, pairs: Iterable[tuple[str, str]]) -> Parameters:
    values: dict[str, str] = {}
    for name, text in pairs:
        if name in values and name not in LISTS:
            raise InputError(f"The parameter {name} is given twice.")
        values[name] = f"{values[name]},{text}" if name in values else text
    return registry.parameters_of(chapter).checked(values, as_text=True)

"""A hash of a value, with all the code that it can reach, as that code is in memory.

A function counts with its instructions, its defaults, and the present value of every global name that it uses, wherever
those were defined: in this package, in a user's file or in a notebook's cell. Comments, docstrings and layout do not
count. Of an installed library only the name and version do.
"""

import builtins
import copyreg
import dataclasses
import dis
import hashlib
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np
import pandas as pd
import torch
from pydantic import BaseModel
from scipy import sparse

from reprolib.models.base import Model
from reprolib.models.user_code import is_installed

ATOMS = (type(None), bool, int, float, complex, str, bytes)
# Libraries' own generators start anew in each process, and library objects such as `scipy.stats.norm` hold them.
GLOBAL_GENERATORS = (np.random.rand.__self__, random.random.__self__, torch.default_generator)  # type: ignore[attr-defined]


class Code(NamedTuple):
    digest: str
    globals: list[str]
    names: list[str]  # of its globals and of the attributes that it reads
    imports: list[tuple[str, tuple[str, ...], int]]  # within it: the module, the names taken from it, and the level


def fingerprint(value: Any) -> str:
    digest, pending, packages = hashlib.sha256(), [value], {"reprolib"}
    seen: dict[int, tuple[int, Any]] = {}  # it keeps each value alive, so that no id is used twice
    while pending:
        value = pending.pop()
        if type(value) in ATOMS:
            digest.update(f"{value!r};".encode(errors="backslashreplace"))
        elif type(value) is memoryview:
            digest.update(value)
        elif id(value) in seen:
            digest.update(f"@{seen[id(value)][0]};".encode())
        else:
            if type(value) is not tuple:  # whether equal tuples are one object is the compiler's choice
                seen[id(value)] = len(seen), value
            parts = list(_parts(value, packages))
            digest.update(f"[{len(parts)};".encode())
            pending += reversed(parts)
    return digest.hexdigest()


def _parts(value: Any, packages: set[str]) -> Iterator[Any]:
    """What the value consists of. ``packages`` are those whose code counts even though they are installed."""
    if get_origin(value):
        yield from (get_origin(value), *get_args(value))
    elif isinstance(value, type):
        yield from _class_parts(value, packages)
    elif isinstance(value, FunctionType):
        yield from _function_parts(value, packages)
    elif isinstance(value, ModuleType):
        yield from _module_parts(value, packages)
    elif isinstance(value, property):
        yield from (value.fget, value.fset)
    elif isinstance(value, cached_property):
        yield value.func
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif callable(value) and hasattr(value, "__wrapped__"):
        yield from (type(value), value.__wrapped__, *_members(value))
    elif not any(value is generator for generator in GLOBAL_GENERATORS):
        yield type(value)
        yield from _contents(value)


def _contents(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, set | frozenset):
        yield from sorted(map(fingerprint, value))
    elif isinstance(value, Mapping | pd.DataFrame):
        yield from value.items()
        yield getattr(value, "default_factory", None)
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        yield from (fields | dict(_members(value))).items()
    elif isinstance(value, BaseModel):
        yield from vars(value).items()
    elif sparse.issparse(value):
        yield from (value.shape, *(cells := value.tocoo()).coords, cells.data)
    elif isinstance(value, torch.Tensor) and value.layout != torch.strided:
        yield from (value.shape, (cells := value.to_sparse().coalesce()).indices(), cells.values())
    elif isinstance(value, pd.Series):
        yield from (value.index, value.to_numpy())
    elif isinstance(value, np.ndarray | np.generic | pd.Index | torch.Tensor):
        array = np.asarray(value.detach().cpu().double() if isinstance(value, torch.Tensor) else value)
        yield from (str(value.dtype), array.shape)
        yield array.tolist() if array.dtype == object else np.ascontiguousarray(array).ravel().view(np.uint8).data
    else:
        with suppress(TypeError, RuntimeError):  # a lock or an open file has no content
            reduce = copyreg.dispatch_table.get(type(value))
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
            yield recipe if isinstance(recipe, str) else [list(p) if isinstance(p, Iterator) else p for p in recipe]


def _members(value: Any) -> list[tuple[str, Any]]:
    """Its attributes, without Python's bookkeeping and what a cached property has computed from the others."""
    return [
        (name, member)
        for name, member in getattr(value, "__dict__", {}).items()
        if not name.startswith("__") and not isinstance(getattr(type(value), name, None), cached_property)
    ]


def _class_parts(kind: type, packages: set[str]) -> Iterator[Any]:
    if issubclass(kind, Model):
        packages.add(kind.__module__.partition(".")[0])
    yield kind.__name__
    if library := _library(kind.__module__, packages):
        yield library
        return
    yield from (type(kind), *kind.__bases__)
    own = dict(vars(kind))
    if issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            own[name] = field.default, field.default_factory, field.annotation, field.metadata
        own |= {name: (one.default, one.default_factory) for name, one in kind.__private_attributes__.items()}
    for name, member in own.items():
        # What else has such a name is Python's or a library's bookkeeping, some of which appears only later.
        if isinstance(member, FunctionType | staticmethod | classmethod) or not name.startswith(("__", "_abc_")):
            yield name, member


def _function_parts(function: FunctionType, packages: set[str]) -> Iterator[Any]:
    namespace = function.__globals__
    used = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
    if library := _library(namespace.get("__name__", ""), packages):
        yield from (library, function.__qualname__, getattr(function, "__wrapped__", None))
        if _library(function.__module__ or "", packages):
            yield from (one for one in used if isinstance(one, FunctionType))
        else:  # a library's decorator on code that counts, with its arguments or its `singledispatch` cases
            yield from (*used, getattr(function, "registry", None))
        return
    code = _code(function.__code__)
    yield from _members(function)
    if "globals" in code.globals:
        used += [one for name, one in namespace.items() if name[0] != "_" and type(one) in (FunctionType, type, *ATOMS)]
    # An annotation's class counts, because the function may call any of its methods.
    yield from (code.digest, function.__defaults__, function.__kwdefaults__, *function.__annotations__.values())
    used += [namespace.get(name, getattr(builtins, name, None)) for name in code.globals]
    for module, names, level in code.imports:
        with suppress(ImportError):
            top = module.partition(".")[0]
            if level or top in packages or not ((spec := find_spec(top)) and is_installed(spec.origin or "")):
                used.append(__import__(module, namespace, None, names, level))
    yield from used
    yield from _attributes([one for one in used if isinstance(one, ModuleType)], code.names, packages)


def _attributes(modules: list[ModuleType], names: list[str], packages: set[str]) -> Iterator[Any]:
    """All that a function could reach as ``a.b.c``."""
    for module in modules:
        if not _library(module.__name__, packages):
            for member in (getattr(module, name) for name in names if hasattr(module, name)):
                yield member
                if isinstance(member, ModuleType) and member not in modules:
                    modules.append(member)


def _module_parts(module: ModuleType, packages: set[str]) -> Iterator[Any]:
    if library := _library(module.__name__, packages):
        yield from (module.__name__, library)
    elif module.__name__.partition(".")[0] != "reprolib":  # a user's code may pick from it by `getattr`
        yield from ((name, one) for name, one in _members(module) if not isinstance(one, ModuleType))


def _library(module: str, packages: set[str]) -> str:
    """The module's library with its version, or nothing if its code counts."""
    if module == is_installed.__module__:  # it only says whose code failed, by paths that differ between machines
        return module
    top = module.partition(".")[0]
    if top in packages or top == "__main__" or top not in sys.modules:
        return ""
    file = getattr(sys.modules[top], "__file__", None) or next(iter(getattr(sys.modules[top], "__path__", ())), None)
    return f"{top} {vars(sys.modules[top]).get('__version__', '')}" if file is None or is_installed(file) else ""


def _is_filled(cell: Any) -> bool:
    try:
        return cell.cell_contents is not None
    except ValueError:
        return False


@cache
def _code(code: CodeType) -> Code:
    """A function's instructions and what they name, with those of the functions within it."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("NOP", "EXTENDED_ARG")]
    inner = {step.argval: _code(step.argval) for step in steps if isinstance(step.argval, CodeType)}
    found = Code("", [], list(code.co_names), [])
    shape = code.co_varnames, code.co_argcount, code.co_kwonlyargcount, code.co_exceptiontable
    text = [repr(shape)]
    for number, step in enumerate(steps):
        # Before Python 3.12, `dis` leaves the names of a call's keywords unresolved.
        value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        shown = inner[value].digest if isinstance(value, CodeType) else value
        text.append(f"{step.opname} {sorted(map(repr, shown)) if isinstance(shown, frozenset) else shown!r}")
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.globals.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            found.imports.append((step.argval, steps[number - 1].argval or (), steps[number - 2].argval))
    for part in inner.values():
        for ours, theirs in zip(found[1:], part[1:], strict=True):
            ours.extend(theirs)  # type: ignore[attr-defined]
    return found._replace(digest=hashlib.sha256("\n".join(text).encode(errors="backslashreplace")).hexdigest())

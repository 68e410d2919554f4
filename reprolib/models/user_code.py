"""The user's own code: importing it, telling it from libraries, and saying where it failed."""

import ast
import hashlib
import inspect
import linecache
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.util import decode_source
from pathlib import Path
from types import FunctionType, ModuleType

from reprolib.errors import InputError, choices

PACKAGE = Path(__file__).parents[1]
STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_neighbours: set[str] = set()  # the modules that users' files have imported from beside them


def is_ours(definition: type | FunctionType) -> bool:
    return (definition.__module__ or "").partition(".")[0] == "reprolib"


def is_installed(file: str) -> bool:
    """Whether the file belongs to Python or to an installed package."""
    return file.startswith(STANDARD_LIBRARY) or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def import_file(file: Path) -> ModuleType:
    """Run the file as it is now. It may import others that lie beside it."""
    if not file.is_file():
        raise InputError(f"There is no file at {file}.")
    path = file.resolve()
    module = ModuleType(f"_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with _beside(path), explained(f"{file} could not be imported"):
        # Not importlib, whose compiled copy can outlive an edit that is made within the same second.
        source = decode_source(path.read_bytes())
        linecache.cache[str(path)] = len(source), None, source.splitlines(True), str(path)  # it may be edited later
        exec(compile(source, path, "exec"), vars(module))
    return module


def import_class(given: str) -> type:
    """The class that ``FILE.py:Class`` or ``module:Class`` names."""
    place, _, name = given.rpartition(":")
    if place.endswith(".py"):
        module = import_file(Path(place).expanduser())
    else:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # last, so that a file such as random.py hides nothing
        with explained(f"{place} could not be imported"):
            module = import_module(place)
    if not isinstance(found := getattr(module, name, None), type):
        own = [key for key, one in vars(module).items() if isinstance(one, type) and one.__module__ == module.__name__]
        raise InputError(f"{place} has no class {name!r}. {choices(name, own) if own else 'It defines none.'}")
    return found


def method_digests(model: type) -> dict[str, str]:
    """A digest of each method that the user wrote, without its comments, its docstring and its layout."""
    digests = {}
    for name, method in inspect.getmembers(model, inspect.isfunction):
        if not (is_ours(method) or is_installed(inspect.unwrap(method).__code__.co_filename)):
            with suppress(OSError, SyntaxError):  # code from a string has no source, and a lambda's may be partial
                lines = inspect.getsource(method)
                tree = ast.parse(f"if True:\n{lines}" if lines[0].isspace() else lines)
                for node in ast.walk(tree):
                    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                        del node.body[0]
                digests[name] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:12]
    return digests


@contextmanager
def blamed(model: type) -> Iterator[None]:
    """An exception in a user's model becomes one message. One in ours keeps its stack, since it is our defect."""
    if is_ours(model):
        yield
    else:
        with explained(f"The model {model.__name__} failed"):
            yield


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn an exception into an ``InputError`` that names the last line of the user's that it passed."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            one for one in frames if not (is_installed(one.filename) or one.filename.startswith((f"{PACKAGE}/", "<")))
        ]
        place = f" in {own[-1].name} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise InputError(f"{what}{place}: {type(error).__name__}: {error}") from error


@contextmanager
def _beside(file: Path) -> Iterator[None]:
    """Imports find the files beside this one as they are now, and not those of the same names beside another."""
    while _neighbours:
        sys.modules.pop(_neighbours.pop(), None)
    known, path, writes_none = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.path[:], sys.dont_write_bytecode = [*filter(is_installed, path), str(file.parent), *path], True
    invalidate_caches()
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = list(dict.fromkeys([*path, *sys.path])), writes_none
        for name in sys.modules.keys() - known:
            place, top = getattr(sys.modules[name], "__file__", None) or "", name.partition(".")[0]
            if top != "reprolib" and place.startswith(str(file.parent / top)):
                _neighbours.add(name)

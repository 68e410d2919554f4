"""The user's own code: importing it, telling it from libraries, and saying where it failed."""

import hashlib
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from reprolib.errors import InputError, choices

PACKAGE = Path(__file__).parents[1]
STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def is_ours(definition: type) -> bool:
    return definition.__module__.partition(".")[0] == "reprolib"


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
    _search_also(path.parent)
    with explained(f"{file} could not be imported"):
        # Not importlib, whose compiled copy can outlive an edit that is made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def import_class(given: str) -> type:
    """The class that ``FILE.py:Class`` or ``module:Class`` names."""
    place, _, name = given.rpartition(":")
    if place.endswith(".py"):
        module = import_file(Path(place).expanduser())
    else:
        _search_also(Path.cwd())
        with explained(f"{place} could not be imported"):
            module = import_module(place)
    if not isinstance(found := getattr(module, name, None), type):
        own = [key for key, one in vars(module).items() if isinstance(one, type) and one.__module__ == module.__name__]
        raise InputError(f"{place} has no class {name!r}. {choices(name, own) if own else 'It defines none.'}")
    return found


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


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a file such as random.py hides nothing

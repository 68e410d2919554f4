"""The papers and tasks that come with the package, by name. Their code is imported only when it is needed."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from reprolib.errors import InputError, choices
from reprolib.models.user_code import import_file

if TYPE_CHECKING:
    from reprolib.study.dataset import Dataset
    from reprolib.study.paper import Paper
    from reprolib.study.parameters import Parameters

TASK_OF = {"cprfa": "links", "dae": "ratings", "health": "adoptions", "word2vec": "sessions"}
CHAPTERS = tuple(TASK_OF)


def find_paper(name: str) -> "Paper":
    """One of our papers, or the ``PAPER`` that a folder's ``paper.py`` declares."""
    if name in CHAPTERS:
        return import_module(f"reprolib.papers.{name}.paper").PAPER
    if not (file := Path(name, "paper.py")).is_file():
        raise InputError(f"There is no chapter {name!r}. {choices(name, [*CHAPTERS, 'a folder with a paper.py'])}")
    if not hasattr(module := import_file(file), "PAPER"):
        raise InputError(f"{file} must declare its paper as PAPER = Paper(...).")
    return module.PAPER


def paper_on(task: str) -> "Paper":
    """Our paper on a task. Its entries include all of the task's own models."""
    if task not in TASK_OF.values():
        raise InputError(f"There is no task {task!r}. {choices(task, TASK_OF.values())}")
    return find_paper(next(chapter for chapter, name in TASK_OF.items() if name == task))


def parameters_of(chapter: str) -> "type[Parameters]":
    """Ours are found without torch, so that a mistake shows at once."""
    if chapter not in CHAPTERS:
        return find_paper(chapter).task.parameters_class
    return getattr(
        import_module(f"reprolib.tasks.{TASK_OF[chapter]}.parameters"), f"{TASK_OF[chapter][:-1].title()}Parameters"
    )


def read_data(chapter: str, parameters: "Parameters") -> "Dataset":
    """A chapter's data as it is read, with no split and no torch."""
    return datasets_of(task_of(chapter)).load(parameters)


def task_of(chapter: str) -> str:
    """The name of a chapter's task. For our own chapters it is found without torch."""
    return TASK_OF.get(chapter) or find_paper(chapter).task.name


def datasets_of(task: str) -> ModuleType:
    """The module that loads a task's data, and knows which protocols its columns allow."""
    return import_module(f"reprolib.tasks.{task}.datasets")

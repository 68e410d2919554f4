"""Which models a study runs, from a paper's entries and the parameters ``models`` and ``settings``."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reprolib.errors import InputError, choices
from reprolib.models.base import Model, name_of_model, no_such_setting
from reprolib.models.user_code import import_class, is_ours
from reprolib.study.contract import check_definition
from reprolib.study.paper import Entry, Paper
from reprolib.study.parallel import send_with_calls
from reprolib.study.parameters import parse_names, parse_settings


class Lineup:
    def __init__(self, paper: Paper, models: str, settings: str, classes: Sequence[type] = ()) -> None:
        """``classes`` are models that Python gave in place of ``FILE.py:Class``, which ``models`` has by name."""
        self.base, self.fixed = paper.task.model_class, parse_settings(settings)
        self.entries: list[Entry] = []
        self.named: list[str] = []  # by the user, one by one
        self.put(paper.entries)
        given, names = {name_of_model(kind): kind for kind in classes}, parse_names(models)
        self.has_all = "all" in names
        for name in (name for name in names if name != "all"):
            if ":" in name or name in given:
                name = self.add(given.get(name) or import_class(name), replaces=False).name
            elif name not in self.roles:
                hint = "Give a model of your own as FILE.py:Class."
                raise InputError(f"There is no model {name!r}. {choices(name, ['all', *self.roles])} {hint}")
            self._select(name)
        if not names:
            raise InputError("The parameter models names no model.")
        for model, name in self.fixed:
            self._check_fixed(model, name)

    @property
    def roles(self) -> dict[str, str]:
        return {entry.name: entry.role for entry in self.entries}

    def selected(self) -> list[Entry]:
        return [entry for entry in self.entries if self.has_all or entry.name in self.named]

    def find(self, name: str) -> list[Entry]:
        """The entries of this name, one for each goal."""
        if name not in self.roles:
            raise InputError(f"There is no model {name!r}. {choices(name, self.roles)}")
        return [entry for entry in self.entries if entry.name == name]

    def entry(self, name: str, goal: str | None = None) -> Entry:
        """The entry for this goal, if the name has one, and else its first."""
        found = self.find(name)
        return next((entry for entry in found if entry.model.goal == goal), found[0])

    def parent(self, entry: Entry) -> Entry:
        return self.entry(entry.inherits, entry.model.goal)

    def is_alone(self, entry: Entry) -> bool:
        """Whether it is a whole model, and the only one of its name."""
        return not entry.inherits and len(self.find(entry.name)) == 1

    def add(self, model: type[Model] | Entry, replaces: bool = True) -> Entry:
        """Add and select a model of the user's. It takes the place of an earlier one of theirs with its name."""
        name = name_of_model(model) if isinstance(model, type) else "?"  # `put` refuses what is no class
        entry = model if isinstance(model, Entry) else Entry(name, model, "own")
        if (role := self.roles.get(entry.name)) and not (replaces and role == entry.role):
            raise InputError(f"There is already a model named {entry.name}. Give your class another name.")
        earlier = [one.model for one in self.entries if one.name == entry.name]
        self.put([entry])
        self.put(
            replace(one, model=entry.model)
            for one in self.entries
            if one.inherits == entry.name and one.model in earlier
        )
        self._select(entry.name)
        return entry

    def set_ablations(self, ablations: Sequence[Entry]) -> None:
        """A new ablation runs if its full model does, and a known one if it was selected before."""
        roles, running = self.roles, {entry.name for entry in self.selected()}
        if taken := [entry.name for entry in ablations if roles.get(entry.name, "ablation") != "ablation"]:
            raise InputError(f"There is already a model named {taken[0]}. Give the ablation another name.")
        self.put(ablations)
        new = self.entries[len(self.entries) - len(ablations) :]
        papers = [entry for entry in self.entries if entry.role == "paper"]
        self.entries = [*papers, *new, *(entry for entry in self.entries if entry.role not in ("paper", "ablation"))]
        self.named = [name for name in self.named if name in self.roles]
        if not self.has_all:
            self.named += [entry.name for entry in new if entry.name not in roles and entry.inherits in running]

    def put(self, entries: Iterable[Entry]) -> None:
        """Check the entries, give them the user's settings, and put them in the place of those with their names."""
        checked = [self._checked(entry) for entry in entries]
        names = {entry.name for entry in checked}
        self.entries = [*(entry for entry in self.entries if entry.name not in names), *checked]

    def _select(self, name: str) -> None:
        if name not in self.named:
            self.named.append(name)

    def _check_fixed(self, model: str, name: str) -> None:
        allowed = {setting: None for entry in self.find(model) for setting in entry.model.Config.model_fields}
        if name not in allowed:
            raise no_such_setting(model, name, allowed)
        if not any(model in (entry.name, entry.inherits) for entry in self.selected()):
            raise InputError(f"settings names {model}, which models leaves out.")

    def _checked(self, entry: Entry) -> Entry:
        if not (isinstance(entry.model, type) and is_ours(entry.model)) or not issubclass(entry.model, self.base):
            check_definition(entry.model, self.base)
            send_with_calls(entry.model)
        if not re.fullmatch(r"\w[\w-]*", entry.name) or entry.name == "all":  # it names files
            raise InputError(f"A model cannot be named {entry.name!r}: use letters, digits and hyphens.")
        fixed = {name: value for (model, name), value in self.fixed.items() if model == entry.name}
        given = {**entry.overrides, **{name: fixed[name] for name in entry.model.Config.model_fields if name in fixed}}
        values = entry.model.checked_settings(given).model_dump(mode="json")
        return replace(
            entry, overrides={name: values[name] for name in given}, needs={*entry.needs, *entry.model.needs()}
        )

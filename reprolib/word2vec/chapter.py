"""One run of the chapter."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.chapter import BaseChapter, Headline
from reprolib.study.claims import Claim, Finding
from reprolib.study.fingerprint import fingerprint
from reprolib.study.refits import Refit
from reprolib.study.results import Run
from reprolib.word2vec import datasets, protocol, serving
from reprolib.word2vec.claims import ARTISTS, CLAIMS, COUNTS, PAPER_STEPS, PROTOCOL_NEEDS, count_findings
from reprolib.word2vec.experiment import Experiment
from reprolib.word2vec.inspection import portrait
from reprolib.word2vec.parameters import LIMITS, PAPER, Word2vecParameters
from reprolib.word2vec.queries import artists_of, catalogue_of
from reprolib.word2vec.sessions import Sessions, histories, preprocess

SPLITS = {"paper": protocol.paper_split, "strict": protocol.strict_split}
FEWEST_TRACKS = 3


class Chapter(BaseChapter[PlaySet]):
    """Reads, checks and splits the data at once; models are trained when the notebook asks."""

    name = "word2vec"
    claims = CLAIMS
    headlines = (Headline("mrr@20", "popularity"),)
    own_tables = ("preprocessing", "convergence")
    paper_form = "{:,g}"
    protocol_needs = PROTOCOL_NEEDS
    experiment: Experiment

    def __init__(self, parameters: Word2vecParameters) -> None:
        super().__init__(parameters, datasets.load(parameters))
        self.rules, self.limits = parameters.rules, LIMITS[self.profile]
        self.max_plays = parameters.max_plays or self.limits.plays
        # The counts describe all that was read, even where the models get part of it.
        self.steps = preprocess(histories(self.dataset.content.plays), self.rules)
        self.used = datasets.whole_listeners(self.dataset.content, self.max_plays, parameters.seed)
        history = histories(self.used.plays)
        self.catalogue = catalogue_of(self.used)
        splits = self._split(history, preprocess(history, self.rules) if self.is_capped else self.steps)
        preparation = [fingerprint(step) for step in (catalogue_of, histories, preprocess, *SPLITS.values())]
        key = [self.used.digest, preparation, self.rules, self.limits.targets, parameters.seed]
        self.experiment = Experiment(self.catalogue, splits, self.budget, parameters.seed, self.workers, key)
        self.check_folder()

    @property
    def sessions(self) -> Sessions:
        return list(self.steps.values())[-1]

    @cached_property
    def preprocessing(self) -> pd.DataFrame:
        plays = np.array([len(left.track) for left in self.steps.values()])
        removed = -np.diff(plays, prepend=len(self.dataset.content.plays))
        sessions = [len(left) for left in self.steps.values()]
        return pd.DataFrame({"step": list(self.steps), "plays_removed": removed, "plays": plays, "sessions": sessions})

    @cached_property
    def portrait(self) -> pd.DataFrame:
        run = Run("paper", "tuned", "word2vec")
        return self.experiment.job(run, "test").run(portrait, self.experiment.chosen(run)[0]).table

    @cached_property
    def convergence(self) -> pd.DataFrame:
        return self.experiment.convergence()

    def sweep(self, protocol: str, recipe: str) -> None:
        self.experiment.sweep(protocol, recipe, whole=(protocol, recipe) in self.limits.whole_sweeps)

    def available(self) -> set[str]:
        trained = [self.catalogue.artist[split.test.training.counts > 0] for split in self.experiment.splits.values()]
        has = {
            ARTISTS: all(np.bincount(artists).max() > 1 for artists in trained),
            PAPER_STEPS: bool(self.dataset.content.lastfm_md5) and self.rules[:4] == PAPER[:4],
            PROTOCOL_NEEDS["strict"]: "strict" in self.experiment.splits,
        }
        return {name for name, present in has.items() if present}

    def findings(self, claim: Claim, protocol: str, recipe: str) -> list[Finding]:
        if claim is COUNTS and PAPER_STEPS in self.available():
            return count_findings(self.sessions, len(self.dataset.content.users), self.dataset.evidence == "original")
        return super().findings(claim, protocol, recipe)

    def counts(self, content: PlaySet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "plays": len(content.plays)}

    def details(self) -> dict[str, dict[str, Any]]:
        whole = self.dataset.content
        data = {"digest": whole.digest, "dropped": dict(whole.dropped), "first_bad_lines": whole.bad_rows.lines}
        return {"budget": {"plays": self.max_plays, "targets": self.limits.targets}, "data": data}

    def refit(self, model: str) -> Refit:
        whole, (settings, _) = self.dataset.content, self.experiment.chosen(Run(self.strictest, "tuned", model))
        seed = derive_seed(self.parameters.seed, "model", 0)
        return Refit(serving.refit, (whole,), whole.digest, (self.rules, settings, seed))

    def unit_ids(self) -> pd.Series:
        """Listeners, then artists."""
        named = artists_of(self.used).where(lambda names: names != "", self.used.items["item_id"])
        return pd.concat([self.used.users["user_id"], named.groupby(self.catalogue.artist).first()], ignore_index=True)

    def _split(self, history: Sessions, steps: dict[str, Sessions]) -> dict[str, protocol.Split]:
        for step, sessions in steps.items():
            if not len(sessions):
                raise InputError(
                    f"Nothing is left to train on: no session of the {len(history.track):,} plays survives the step "
                    f"'{step}'. Check the timestamps, or change gap_minutes, min_length or max_length."
                )
        sampling = (self.limits.targets, derive_seed(self.parameters.seed, "targets"))
        splits = {name: split(history, sessions, len(self.used.items), *sampling) for name, split in SPLITS.items()}
        usable = {name: split for name, split in splits.items() if all(map(_is_usable, split))}
        if "paper" not in usable:
            raise InputError(
                f"Too little is left to train on: {len(sessions):,} sessions. Some listener needs three, to train, "
                f"validate and test on, and those for training need {FEWEST_TRACKS} different tracks."
            )
        return usable


def _is_usable(stage: protocol.Stage) -> bool:
    has_tracks = int(np.count_nonzero(stage.training.counts)) >= FEWEST_TRACKS
    return has_tracks and len(stage.targets) > 0 and len(stage.training.history) > 0

"""One run of the chapter."""

from functools import cached_property
from typing import Any

import pandas as pd

from reprolib.dae import datasets, serving
from reprolib.dae.claims import ANY_SIDE, CLAIMS, PROTOCOL_NEEDS, SIDE
from reprolib.dae.experiment import Experiment
from reprolib.dae.inspection import map_codes
from reprolib.dae.parameters import MAX_RATINGS, NOISE_LEVELS, DaeParameters
from reprolib.data.ratings import RatingSet
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.chapter import BaseChapter, Headline
from reprolib.study.refits import Refit
from reprolib.study.results import Run


class Chapter(BaseChapter[RatingSet]):
    """Reads, checks and splits the data at once; models are trained when the notebook asks."""

    name = "dae"
    claims = CLAIMS
    headlines = (Headline("rmse", "bias", lower_is_better=True), Headline("recall@50", "popularity"))
    protocol_needs = PROTOCOL_NEEDS
    experiment: Experiment

    def __init__(self, parameters: DaeParameters) -> None:
        super().__init__(parameters, datasets.load(parameters))
        self.noise_levels = NOISE_LEVELS[self.profile]
        self.max_ratings = parameters.max_ratings or MAX_RATINGS[self.profile]
        self.used = datasets.whole_users(self.dataset.content, self.max_ratings, parameters.seed)
        self.lowest, self.highest = self.dataset.content.ratings["rating"].agg(["min", "max"])
        if parameters.relevant_from == "auto":  # 4 on a scale from 1 to 5
            self.relevant_from = self.lowest + 0.75 * (self.highest - self.lowest)
        elif (relevant_from := parameters.relevant_from) <= self.highest:
            self.relevant_from = relevant_from
        else:
            raise InputError(f"relevant_from is {relevant_from:g}, but the highest rating is {self.highest:g}.")
        self.experiment = Experiment(
            self.used, self.relevant_from, self.budget, parameters.seed, parameters.torch_device, self.workers
        )
        if self.lowest == self.highest:
            raise InputError(f"Every rating is {self.lowest:g}, so there is nothing to predict.")
        self.check_folder()

    def available(self) -> set[str]:
        side = self.experiment.side
        has = {SIDE["new-user"]: side.users.size, SIDE["new-item"]: side.items.size, ANY_SIDE: self.experiment.has_side}
        has |= {need: protocol in self.experiment.protocols for protocol, need in PROTOCOL_NEEDS.items()}
        return {name for name, present in has.items() if present}

    @cached_property
    def genres(self) -> pd.Series:
        """A list for each item."""
        items = self.used.items.reindex(columns=["genres", "genre", "category"], fill_value="")
        return max((items[name].astype(str) for name in items), key=lambda text: (text != "").sum()).str.split("|")

    @cached_property
    def code_maps(self) -> dict[str, pd.DataFrame]:
        names = ["dae", "dae-no-side"] if self.experiment.side.items.size else ["dae"]
        return {name: self.experiment.once(map_codes, Run("paper", "tuned", name), "rating") for name in names}

    def counts(self, content: RatingSet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "ratings": len(content.ratings)}

    def details(self) -> dict[str, dict[str, Any]]:
        whole = self.dataset.content
        data = {"digest": whole.digest, "dropped": dict(whole.dropped), "relevant_from": self.relevant_from}
        return {"budget": {"ratings": self.max_ratings}, "data": data}

    def refit(self, model: str) -> Refit:
        whole, parameters = self.dataset.content, self.parameters
        chosen = self.experiment.chosen(Run(self.strictest, "tuned", model), "ranking")
        goal = float(self.relevant_from), self.strictest == "strict"
        running = derive_seed(parameters.seed, "model", 0), parameters.torch_device
        return Refit(serving.refit, (whole,), whole.digest, (*goal, *chosen, *running))

    def unit_ids(self) -> pd.Series:
        return pd.concat([self.used.users["user_id"], self.used.items["item_id"]], ignore_index=True)

"""What we would use: boosted trees on what the whole log says of a pair, a small network, and a model of success."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import optuna

from reprolib.models.state import State
from reprolib.tasks.adoptions.baselines import Gbdt, TreeSettings
from reprolib.tasks.adoptions.ctr import Din
from reprolib.tasks.adoptions.efficacy import SPREADS, SuccessModel
from reprolib.tasks.adoptions.features import LogFeatures
from reprolib.tasks.adoptions.fields import Fields, rate_class, records_of
from reprolib.tasks.adoptions.model import Pairs, Scores, Training

OUTCOMES_PER_USER = 25
# Where more of the log than this share is examples, the counts could not do without them all.
MOST_LEFT_OUT, FOLDS = 0.25, 4
NETWORK: dict[str, Any] = {
    "size": 16,
    "learning_rate": 0.005,
    "weight_decay": 0.1,
    "init_range": 0.2,
    "averaged": True,
    "warm_up": 1,
}
NETWORK_EPOCHS, STEPS_OF_EPOCH = 8, 100


class RecommendedSettings(TreeSettings):
    prior_stds: dict[str, float] = SPREADS
    propensity_power: float = 0.0  # 1 weighs an outcome by the inverse of its item's share of adoptions
    network_share: float = 0.5  # of the logit of adoption; the trees have the rest


class Recommended(Gbdt):
    Config = RecommendedSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return Gbdt.suggest(trial) | {"network_share": trial.suggest_float("network_share", 0, 1)}

    @staticmethod
    def suggest_for_success(trial: optuna.Trial) -> dict[str, Any]:
        spreads = {kind: trial.suggest_float(kind, usual / 8, usual * 3, log=True) for kind, usual in SPREADS.items()}
        return {"prior_stds": spreads, "propensity_power": trial.suggest_float("propensity_power", 0, 1)}

    def learn(self, data: Training) -> None:
        self.data = data
        self.signals, self.network = _prepared(Shared(self.side, id(data), data), self.seed, self.device)
        super().learn(data)

    @cached_property
    def success(self) -> SuccessModel | None:
        """From the latest outcomes of the users who have training rows."""
        log, settings = self.data.log, self.settings
        whole = records_of(log["outcome"], log["user"], len(self.side.user_codes))[log["user"]]
        log = log.assign(record=rate_class(whole - records_of(log["outcome"], np.arange(len(log)), len(log))))
        log = log.dropna(subset="outcome").sort_values("time", kind="stable")
        outcomes = log[log["user"].isin(self.data.examples.pairs.user)].groupby("user").tail(OUTCOMES_PER_USER)
        if outcomes["outcome"].nunique() < 2:
            return None
        return SuccessModel.learn(self.side, outcomes, settings.prior_stds, settings.propensity_power)

    def score(self, pairs: Pairs) -> Scores:
        adoption, share = super().score(pairs).adoption, self.settings.network_share
        if self.network:
            adoption = (1 - share) * adoption + share * self.network.score(pairs).adoption
        if not self.success:
            return Scores(adoption)
        return Scores(
            adoption, self.success.logits(self.side, pairs.user, pairs.item, self.side.rate_class_in(pairs.codes))
        )

    def state(self) -> State:
        first, *others = ({"close": one.close, "vectors": one.vectors} for one in self.signals)
        learned = {"signals": first, "other_signals": others, "network": self.network and self.network.saved()}
        return super().state() | learned | {"success": self.success and self.success._asdict()}

    def load_state(self, state: State, data: Training) -> None:
        super().load_state(state, data)
        self.signals = [LogFeatures(data.log, **one) for one in (state["signals"], *state.get("other_signals", ()))]
        self.network = Din.from_state(state["network"], self.side, data) if state.get("network") else None
        self.success = state["success"] and SuccessModel(**state["success"])

    def features(self, pairs: Pairs) -> np.ndarray:
        """A row's signals come from the counts that lack its user's examples."""
        fold = pairs.user % len(self.signals)
        parts = [self.signals[one].of(pairs.take(fold == one)) for one in np.unique(fold)]
        signals = np.vstack(parts)[np.argsort(np.argsort(fold, kind="stable"))]
        return np.column_stack([super().features(pairs), signals])


@dataclass(frozen=True)
class Shared:
    """Training data as a cache's key. Its arrays cannot be hashed, so it is known by its identity."""

    fields: Fields
    identity: int
    data: Training = field(compare=False)


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(shared: Shared, seed: int, device: str) -> tuple[list[LogFeatures], Din | None]:
    fields, data, log = shared.fields, shared.data, shared.data.log
    n_folds = FOLDS if log["is_example"].mean() > MOST_LEFT_OUT else 1
    signals = [
        LogFeatures.learn(log.assign(is_example=log["is_example"] & (log["user"] % n_folds == fold)), fields)
        for fold in range(n_folds)
    ]
    if "propensity" in log:  # in a trial nobody chose
        return signals, None
    batch_size = int(np.clip(len(data.examples.adopted) / STEPS_OF_EPOCH, 64, 512))
    return signals, Din(fields, seed=seed, device=device, batch_size=batch_size, **NETWORK).fit(data, NETWORK_EPOCHS)

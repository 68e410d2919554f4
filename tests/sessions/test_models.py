import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from reprolib.metrics.ranking import recall, reciprocal_rank
from reprolib.papers.word2vec.inspection import SHUFFLED, artist_closeness
from reprolib.papers.word2vec.model import Cbow, Sentences
from reprolib.papers.word2vec.paper import PAPER
from reprolib.tasks.sessions import baselines, ranking, recommended
from reprolib.tasks.sessions.counting import largest
from reprolib.tasks.sessions.data import Catalogue, Prefixes, Training
from reprolib.tasks.sessions.evaluation import evaluate, slices
from reprolib.tasks.sessions.recommended import Reranker, unfiltered
from reprolib.tasks.sessions.sessions import Sessions
from reprolib.tasks.sessions.splits import Stage

SESSIONS = [[0, 1, 2], [0, 2], [3, 0, 2], [4, 2]]  # track 5 is never played


@pytest.fixture(scope="module", params=PAPER.entries, ids=lambda entry: entry.name)
def fitted(request, listening):
    catalogue, stage = listening
    return request.param.model(catalogue, **request.param.overrides).fit(stage.training, 1)


def test_a_query_scores_the_same_alone_and_in_a_padded_block(fitted, listening):
    prefixes = listening[1].prefixes
    row = int((prefixes.tracks >= 0).sum(axis=1).argmin())
    alone = Prefixes(prefixes.user[[row]], prefixes.tracks[[row]][:, prefixes.tracks[row] >= 0])
    np.testing.assert_allclose(fitted.score_all(alone)[0], fitted.score_all(prefixes)[row], atol=1e-5)


def test_a_stranger_with_an_unheard_track_gets_a_full_list(fitted, listening):
    catalogue, stage = listening
    unheard = np.flatnonzero(stage.training.counts == 0)
    (listed,) = ranking.top_lists(
        fitted, stage.training, Prefixes(np.array([catalogue.n_users]), unheard[None, :1]), True, 20
    )
    assert len(set(listed) - set(unheard)) == 20


def test_ranks_agree_with_lists_whatever_the_block_size(fitted, listening, monkeypatch):
    stage = listening[1]
    whole = ranking.ranks(fitted, stage)
    monkeypatch.setattr(ranking, "BLOCK_QUERIES", 7)
    for replays, found in ranking.ranks(fitted, stage).items():
        assert found.above.tolist() == whole[replays].above.tolist()
        lists = ranking.top_lists(fitted, stage.training, stage.prefixes, replays, 20)
        for listed, target, above, tied in zip(lists, stage.targets, found.above, found.tied, strict=True):
            assert target in listed[above : above + tied] or above + tied > 20


def test_each_model_finds_the_planted_structure(fitted, listening):
    least = {baselines.Popularity: 0.08, baselines.SessionPop: 0.3}.get(type(fitted), 0.5)  # chance is 0.06
    assert recall(ranking.ranks(fitted, listening[1])[True], 20).mean() > least


@pytest.mark.parametrize("model", [Cbow, baselines.SequentialRules, Reranker])
def test_on_random_plays_a_model_stays_at_chance(model):
    plays = np.arange(4000)
    track = np.random.default_rng(0).integers(1, 100, len(plays)).cumsum() % 100
    sessions = Sessions(plays // 400, track, plays, plays % 5 == 0)
    is_early = np.arange(len(sessions)) % 80 < 60
    early, late = sessions.where(is_early), sessions.where(~is_early)
    asked = np.flatnonzero(~late.opens)
    stage = Stage(Training(early, early, 100), Prefixes.before(late, asked), late.track[asked], len(late))
    fitted = model(Catalogue(np.arange(100) // 5, 20, 10)).fit(stage.training, 1)
    assert recall(ranking.ranks(fitted, stage)[True], 20).mean() == pytest.approx(20 / 99, abs=0.05)


def test_cbow_ranks_as_gensim_does_from_the_mean_of_the_input_vectors(tiny):
    model, _, prefixes = tiny(Cbow, SESSIONS, [[0, 1, 0, 5]], dimensions=8)
    peer = KeyedVectors(8)
    peer.add_vectors(list("01234"), model.vectors[:5])
    expected = peer.most_similar([peer.get_mean_vector(list("0105"), pre_normalize=False)], topn=None)
    np.testing.assert_allclose(model.score_all(prefixes)[0, :5], expected, atol=1e-5)


def test_one_seed_gives_the_same_vectors_in_any_process():
    script = """
import hashlib, numpy as np
from reprolib.papers.word2vec.model import Cbow
from reprolib.tasks.sessions.data import Catalogue, Training
from reprolib.tasks.sessions.sessions import Sessions
n = np.arange(30_000)
plays = Sessions(n * 0, n * n % 997, n, n % 10 == 0)
for seed in (1, 2):
    model = Cbow(Catalogue(np.arange(997), 0, 1), seed=seed, epochs=2, dimensions=16).fit(Training(plays, plays, 997))
    print(hashlib.sha256(model.vectors).hexdigest())
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": salt}).split()
        for salt in "12"
    )
    assert first == second and first[0] != first[1]


def test_the_ablations_see_no_boundaries_and_lose_no_plays(listening):
    catalogue, stage = listening
    unsplit, joined = (Cbow(catalogue, corpus=corpus).corpus(stage.training) for corpus in ("histories", "joined"))
    assert len(unsplit) == len(joined) == catalogue.n_users
    assert len(unsplit.track) > len(joined.track) == len(stage.training.sessions.track)
    n = np.arange(25_000)
    lengths = [len(sentence) for sentence in Sentences(Sessions(n * 0, n, n, n == 0), 0)]
    assert sum(lengths) == len(n) and max(lengths) <= 10_000


def test_sequential_rules_by_hand(tiny):
    model, _, prefixes = tiny(baselines.SequentialRules, SESSIONS, [[3, 0]])
    # After 0: track 1 once next; track 2 twice next and once two steps on.
    np.testing.assert_allclose(model.votes(prefixes).toarray(), [[0, 1 / 3.5, 2.5 / 3.5, 0, 0, 0]])


def test_item_knn_sums_scikit_learns_cosines(tiny):
    model, training, prefixes = tiny(baselines.ItemKnn, SESSIONS, [[3, 1]], decay=0.5)
    cosines = cosine_similarity(training.sessions.incidence(6).T) * (1 - np.eye(6))
    np.testing.assert_allclose(model.votes(prefixes).toarray()[0], cosines[1] + cosines[3] / 2, atol=1e-6)


def test_session_knn_by_hand(tiny):
    model, _, prefixes = tiny(baselines.SessionKnn, SESSIONS, [[3, 0]], neighbours=2, decay=1, rarity=0)
    weaker = (1 / 2**0.5) / (2 / 3**0.5)  # [0, 2] beside [3, 0, 2]
    np.testing.assert_allclose(model.votes(prefixes).toarray(), [[1 + weaker, 0, 1 + weaker, 1, 0, 0]], atol=1e-6)


def test_session_pop_lists_the_session_then_the_popular_and_never_the_current_or_unheard(tiny):
    model, training, prefixes = tiny(baselines.SessionPop, SESSIONS, [[4, 1, 4, 5, 3]])
    assert ranking.top_lists(model, training, prefixes, True, 10)[0].tolist() == [4, 1, 2, 0]
    assert ranking.top_lists(model, training, prefixes, False, 10)[0].tolist() == [2, 0]


def test_misses_ties_and_the_measured_figures_by_hand(tiny):
    model, training, prefixes = tiny(baselines.Popularity, SESSIONS, [[2], [2], [2], [0, 2]])
    stage = Stage(training, prefixes, np.array([0, 1, 5, 0]), 4)
    found = ranking.ranks(model, stage)
    tied = (1 / 2 + 1 / 3 + 1 / 4) / 3
    np.testing.assert_allclose(reciprocal_rank(found[True], 20), [1, tied, 0, 1])
    np.testing.assert_allclose(reciprocal_rank(found[False], 20), [1, tied, 0, 0])
    figures = evaluate(model, stage, True).query("setting == ''").set_index("metric")["value"]
    novelty = (np.log2(10 / 3) + 3 * np.log2(10)) / 4
    expected = {"hr@5": 3 / 4, "f1@5": 3 / 4 * 2 * 0.2 / 1.2, "coverage@20": 4 / 5, "novelty@20": novelty}
    assert figures[list(expected)].to_dict() == pytest.approx(expected)


def test_a_track_with_no_artist_is_in_neither_slice(tiny):
    _, training, prefixes = tiny(baselines.Popularity, SESSIONS, [[0], [0], [0], [4]])
    found = slices(Stage(training, prefixes, np.array([1, 2, 4, 5]), 4), Catalogue(np.array([0, 0, 1, 1, 2, 3]), 2, 1))
    assert {name: np.flatnonzero(rows).tolist() for name, rows in found.items()} == {
        "same-artist": [0],
        "new-artist": [1],
    }


def test_a_nan_score_raises(tiny):
    model, training, prefixes = tiny(baselines.Popularity, SESSIONS, [[2]])
    model.popularity[3] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        ranking.ranks(model, Stage(training, prefixes, np.array([0]), 1))


def test_the_ranker_with_nothing_to_learn_from_keeps_its_candidates_order(tiny):
    model, training, prefixes = tiny(Reranker, [[0, 1, 2, 3]], [[1]])
    assert model.network is None and ranking.top_lists(model, training, prefixes, True, 1)[0].tolist() == [2]


def test_the_ranker_counts_dropped_sessions_and_keeps_them_apart():
    time, track = np.array([0, 60, 120, 9000, 9060, 9100, 20000]), np.array([0, 1, 2, 3, 4, 4, 5])
    history = Sessions(time * 0, track, time, time == 0)
    plays = unfiltered(Training(history.of_plays(time < 9000), history, 6))
    assert plays.track.tolist() == [0, 1, 2, 3, 4, 5] and plays.lengths.tolist() == [3, 2, 1]


def test_the_ranker_learns_from_anonymous_sessions_and_never_from_an_examples_own():
    plays = np.arange(6000)
    track = np.random.default_rng(0).integers(1, 60, len(plays)).cumsum() % 60
    sessions = Sessions(plays // 10, track, plays, plays % 5 == 0).of_plays((plays % 10 < 5) | (plays < 500))
    data = Training(sessions, sessions.joined(), 60)
    features, _, answer = recommended._examples(Catalogue(np.arange(60), 0, 600), data, 0)
    assert len(answer) > 0.9 * (~sessions.opens).sum()
    followed = features[..., 0].numpy()  # of random plays, the answer has followed no more often than others
    assert followed[np.arange(len(answer)), answer].mean() == pytest.approx(followed[:, :59].mean(), abs=0.05)


def test_a_track_under_the_minimum_count_is_listed_last(tiny):
    model, training, prefixes = tiny(Cbow, SESSIONS, [[1]], dimensions=8, min_count=2)
    assert set(ranking.top_lists(model, training, prefixes, True, 2)[0]) == {0, 2}


def test_largest_keeps_each_rows_best():
    dense = np.random.default_rng(0).random((6, 30), np.float32) * (np.arange(30) < np.arange(6)[:, None] * 2)
    expected = np.where(dense >= np.sort(dense)[:, [-3]], dense, 0)
    np.testing.assert_array_equal(largest(sparse.csr_array(dense), 3).toarray(), expected)


def test_closeness_beats_its_control_only_where_artists_matter(listening):
    catalogue, stage = listening
    model, leads = Cbow(catalogue).fit(stage.training, 1), []
    for artists in (catalogue.artist, np.random.default_rng(1).permutation(catalogue.artist)):
        model.side = replace(catalogue, artist=artists)
        shares = artist_closeness(model, stage).groupby("setting")["value"].mean()
        leads.append(shares[""] - shares[SHUFFLED])
    assert leads[0] > 0.2 and abs(leads[1]) < 0.015

"""The book's page on the published runs."""

from reprolib.study.overview import BaseOverview, Task
from reprolib.word2vec.claims import CLAIMS
from reprolib.word2vec.lineup import ROLES


class Overview(BaseOverview):
    name, title = "word2vec", "Word2Vec"
    declared, roles = CLAIMS, ROLES
    tasks = (Task("mrr@20", ("popularity", "session-pop", "item-knn", "sequential-rules", "session-knn")),)
    order = ("lastfm",)

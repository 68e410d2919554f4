"""The book's page on the published runs."""

from reprolib.dae.claims import CLAIMS
from reprolib.dae.lineup import ROLES
from reprolib.study.overview import BaseOverview, Task


class Overview(BaseOverview):
    name, title = "dae", "Denoising autoencoders"
    declared, roles = CLAIMS, ROLES
    tasks = (
        Task("rmse", ("bias", "user-knn", "item-knn"), lower_is_better=True, tuned_as="task=rating"),
        Task("recall@50", ("popularity", "user-knn", "item-knn", "ease"), tuned_as="task=ranking"),
    )
    order = ("ml-1m", "ml-100k")

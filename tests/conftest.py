import ast
import os
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
import transformers
from hypothesis import settings
from matplotlib.figure import Figure

from reprolib.cli.notebooks import NOTEBOOKS
from reprolib.data import amazon
from reprolib.tasks.links import demo
from reprolib.tasks.links.products import Products, quality

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_DATA = os.environ.get("REPROLIB_DATA") and Path(os.environ["REPROLIB_DATA"]).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        (pytest.fail if item.config.option.markexpr == "cuda" else pytest.skip)("torch can use no CUDA device")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("REPROLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("REPROLIB_DATA", raising=False)
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("REPROLIB_DATA is not set")
    return REAL_DATA


@pytest.fixture(scope="session")
def catalogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    demo.write(folder, seed=0, n_products=200, links_each=8)
    return amazon.read_category(folder, demo.CATEGORY)


@pytest.fixture(scope="session")
def products(catalogue):
    """The demo's products with small features in place of the encoders'."""
    words = catalogue.items["title"].str.lower().str.split()
    vocabulary = sorted({word for title in words for word in title})
    tokens = np.array([[vocabulary.index(word) + 1 for word in title] + [0] for title in words])
    text = np.eye(len(vocabulary) + 1, dtype=np.float32)[tokens].sum(axis=1)[:, 1:]
    image = amazon.read_image_features(catalogue.image_features, catalogue.items["item_id"].tolist())[:, :32].copy()
    return Products(catalogue.items, {"image": image, "text": text}, tokens, *quality(catalogue.ratings, len(text), 3))


@pytest.fixture(scope="session")
def text_encoder(tmp_path_factory):
    """A folder with a tiny untrained BERT."""
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *demo.KINDS, *demo.MATERIALS, *demo.STYLES]
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def image_encoder(tmp_path_factory):
    """A folder with a tiny untrained ResNet."""
    folder = tmp_path_factory.mktemp("resnet")
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 12], depths=[1, 1], layer_type="basic")
    transformers.ResNetModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 32}}'
    )
    return str(folder)


@pytest.fixture
def run_notebook(monkeypatch):
    """Runs a chapter's cells in this process, draws what they show, and returns its study and its HTML."""
    monkeypatch.setattr("IPython.display.DisplayHandle.display", lambda *_: None)
    monkeypatch.setattr("IPython.display.DisplayHandle.update", lambda *_: None)

    def run(chapter, **parameters):
        namespace, page = {}, ""
        for cell in (
            cell for cell in nbformat.read(NOTEBOOKS / f"{chapter}.ipynb", 4).cells if cell.cell_type == "code"
        ):
            code = ast.parse(cell.source)
            last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
            exec(compile(code, cell.id, "exec"), namespace)
            shown = eval(ast.unparse(last), namespace)
            if isinstance(shown, Figure):
                shown.draw_without_rendering()
            elif hasattr(shown, "_repr_html_"):
                page += shown._repr_html_()
            if "parameters" in cell.metadata.get("tags", []):
                namespace |= {"jobs": 1} | parameters
        return namespace["study"], page

    return run

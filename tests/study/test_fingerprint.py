import pytest

from reprolib.cprfa.lineup import MODELS
from reprolib.study.fingerprint import SOURCES, hash_definition

CODE = {
    "p.shared": "LIMIT = 128\ndef clip(x):\n    return min(x, LIMIT)\ndef unused():\n    return 1\n",
    "p.maths": "def double(x):\n    return 2 * x\n",
    "p.models": "from p import maths\nfrom p.shared import clip\n"
    'class A:\n    "About A."\n    def f(self):\n        return clip(maths.double(3))\nclass B:\n    size = 4\n',
}


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("128", "182", True),
        ("min(", "max(", True),
        ("2 * x", "3 * x", True),
        ("size = 4", "size = 5", False),
        ("return 1", "return 2", False),
        ("About A.", "All about A.", False),
        ("LIMIT = 128", "LIMIT=128  # why", False),
    ],
)
def test_only_code_that_is_used_counts(old, new, changes):
    edited = {module: text.replace(old, new) for module, text in CODE.items()}
    assert (hash_definition(edited, "p.models", "A") != hash_definition(CODE, "p.models", "A")) == changes


def test_editing_one_model_changes_no_other():
    module = "reprolib.cprfa.baselines"
    edited = SOURCES | {module: SOURCES[module].replace("self.Y", "self.Z")}
    places = {name: (entry.scorer.__module__, entry.scorer.__name__) for name, entry in MODELS.items()}
    changed = {name for name, at in places.items() if hash_definition(edited, *at) != hash_definition(SOURCES, *at)}
    assert changed == {"lmt", "lmt-image"}

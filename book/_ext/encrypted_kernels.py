"""Encrypt the local socket of each page's kernel, which otherwise warns. MyST-NB has no setting for it."""

from jupyter_client import KernelManager
from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, bool]:
    KernelManager.transport_encryption.default_value = "auto"
    return {"parallel_read_safe": True}

"""The ``reprolib`` command."""

from reprolib.cli.commands import app

__all__ = ["app"]

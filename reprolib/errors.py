"""The one exception that a user's mistake raises."""


class InputError(Exception):
    """A wrong parameter or unusable data. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: a notebook shows the message and no stack.
        return [f"InputError: {self}"]

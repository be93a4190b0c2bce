"""The one kind of error that reaches a user."""


class CallboxError(Exception):
    """A fault that the user can mend. Its message is one line: what is wrong, then the cure."""

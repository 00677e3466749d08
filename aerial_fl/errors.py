"""The two ways in which a command fails. Both carry a message that is fit to show as it is."""


class InputError(ValueError):
    """Something that the user gave us cannot be used. Commands exit with 2."""


class RunError(RuntimeError):
    """A run could not go on. Commands exit with 1."""

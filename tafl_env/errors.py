"""The errors that bad input raises."""


class InputError(ValueError):
    """Something that a user gave is wrong, and the message says what."""


class RulesError(InputError):
    """A variant cannot be found, read or played."""


class NotationError(InputError):
    """The text of a move, square, position or game record is malformed."""


class IllegalMoveError(InputError):
    """A well-formed move is not allowed in this position."""

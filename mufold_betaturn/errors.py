"""Expected failures. Each message names the cause and the way out."""


class BetaTurnError(Exception):
    """The base of every expected failure."""


class InputError(BetaTurnError):
    """A whole file cannot be used."""


class NoProteinError(InputError):
    """A structure file is sound, but holds something else."""


class SequenceError(BetaTurnError, ValueError):
    """One sequence cannot be predicted."""


class FeatureError(BetaTurnError):
    """A feature of one protein cannot be had from the file or program that should give it."""


class ProgramError(BetaTurnError):
    """An outside program, or its database, is not there."""


class ModelError(BetaTurnError):
    """A model or its encoder cannot be had."""

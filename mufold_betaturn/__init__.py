"""Predicts protein beta-turns and their nine types from sequence."""

from mufold_betaturn.errors import BetaTurnError, InputError, ModelError, SequenceError
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.sequences import Protein, Rejection, read_fasta
from mufold_betaturn.turns import TYPES, Level, Prediction, Turn

__version__ = "0.1.0"

__all__ = [
    "TYPES",
    "BetaTurnError",
    "InputError",
    "Level",
    "ModelError",
    "Prediction",
    "Predictor",
    "Protein",
    "Rejection",
    "SequenceError",
    "Turn",
    "read_fasta",
]

"""Predicts protein beta-turns and their nine types from sequence."""

from mufold_betaturn.errors import (
    BetaTurnError,
    FeatureError,
    InputError,
    ModelError,
    ProgramError,
    SequenceError,
)
from mufold_betaturn.features.sources import Sources
from mufold_betaturn.output.figure import figure
from mufold_betaturn.output.page import page
from mufold_betaturn.output.scan_map import scan_figure
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.sequences import Protein, Rejection, read_fasta
from mufold_betaturn.structures.assignment import assign
from mufold_betaturn.structures.observed import Assignment, ObservedTurn
from mufold_betaturn.turns import TYPES, Level, Prediction, Turn
from mufold_betaturn.variants import Scan, Variant, scan

__version__ = "0.1.0"

__all__ = [
    "TYPES",
    "Assignment",
    "BetaTurnError",
    "FeatureError",
    "InputError",
    "Level",
    "ModelError",
    "ObservedTurn",
    "Prediction",
    "Predictor",
    "ProgramError",
    "Protein",
    "Rejection",
    "Scan",
    "SequenceError",
    "Sources",
    "Turn",
    "Variant",
    "assign",
    "figure",
    "page",
    "read_fasta",
    "scan",
    "scan_figure",
]

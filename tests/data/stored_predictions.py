"""Rewrites protein-g-predictions.json, after a bundled model has changed on purpose."""

import json
from pathlib import Path

from mufold_betaturn import Predictor
from mufold_betaturn.runtime.model import bundled_models

PROTEIN_G = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"

stored = {}
for model in bundled_models():
    prediction = Predictor(model).predict(PROTEIN_G)
    arrays = {
        "residues": prediction.residues.p_turn,
        "windows": prediction.windows.p_turn,
        "types_46": prediction.windows.p_types[45],
    }
    stored[model] = {name: p.astype(float).round(4).tolist() for name, p in arrays.items()}
Path(__file__).with_name("protein-g-predictions.json").write_text(json.dumps(stored) + "\n")

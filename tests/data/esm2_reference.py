"""Rewrites esm2-reference.json. Needs the `benchmark` extra."""

import json
from pathlib import Path

import torch
from transformers import AutoTokenizer, EsmModel

reference = {
    "sequence": "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGGXCW",
    "residues": [0, 40, 76, 78],
    "channel_step": 32,
}
for repository in ("facebook/esm2_t6_8M_UR50D", "facebook/esm2_t30_150M_UR50D"):
    tokens = AutoTokenizer.from_pretrained(repository)(reference["sequence"], return_tensors="pt")
    with torch.inference_mode():
        embedding = EsmModel.from_pretrained(repository)(**tokens).last_hidden_state[0, 1:-1]
    sample = embedding[reference["residues"], :: reference["channel_step"]]
    reference[repository] = sample.double().round(decimals=5).tolist()
Path(__file__).with_name("esm2-reference.json").write_text(json.dumps(reference) + "\n")

"""GFF3: each turn is a feature of the Sequence Ontology's type beta_turn."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from mufold_betaturn.output.rows import Options, Spelling, rows
from mufold_betaturn.turns import TYPES, Prediction

_SPELLING = Spelling(false="0", true="1", no_type="", quote="")
_PLAIN_IN_IDS = ".:^*$@!+_?-|"


def gff3(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    yield "##gff-version 3\n"
    for prediction in predictions:
        name = quote(prediction.id, _PLAIN_IN_IDS, errors="replace").replace("~", "%7E")
        lines = [f"##sequence-region {name} 1 {len(prediction.sequence)}\n"]
        for row in rows(prediction, "turn", options.all_windows, _SPELLING):
            start, end, sequence, is_turn, p_turn, turn_type, *p_types = row
            attributes = {"ID": f"{name}:{start}", "sequence": sequence, "is_turn": is_turn}
            attributes |= {"Name": turn_type, "type": turn_type} if turn_type else {}
            attributes |= {f"p_{of}": p for of, p in zip(TYPES, p_types, strict=True)}
            kind = "beta_turn" if turn_type else "polypeptide_region"
            listed = ";".join(f"{key}={value}" for key, value in attributes.items())
            fields = (name, "mufold-betaturn", kind, start, end, p_turn, ".", ".", listed)
            lines.append("\t".join(fields) + "\n")
        yield "".join(lines)

"""JSON, as one document or as one protein a line. Both hold both levels."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mufold_betaturn.output.rows import FIELDS, Options, Spelling, rows
from mufold_betaturn.turns import Prediction

_SPELLING = Spelling(false="false", true="true", no_type="null", quote='"')
_TEMPLATES = {
    level: "{" + ", ".join(f'"{name}": %s' for name in names) + "}"
    for level, names in FIELDS.items()
}


def json_lines(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    for prediction in predictions:
        yield _protein(prediction, options) + "\n"


def json_document(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return document((_protein(prediction, options) for prediction in predictions), options.about)


def document(
    items: Iterable[str], about: Mapping[str, Any], key: str = "proteins"
) -> Iterator[str]:
    """Streams an object whose last member, `key`, is the list of `items`."""
    yield json.dumps({**about, key: []}).removesuffix("]}")
    for number, item in enumerate(items):
        yield (",\n" if number else "\n") + item
    yield "\n]}\n"


def _protein(prediction: Prediction, options: Options) -> str:
    name = json.dumps(prediction.id)

    def objects(level: str) -> str:
        fields = rows(prediction, level, options.all_windows, _SPELLING)
        return ", ".join([_TEMPLATES[level] % (name, *row) for row in fields])

    origins = f', "features": {json.dumps(prediction.features)}' if prediction.features else ""
    return (
        f'{{"id": {name}, "header": {json.dumps(prediction.header)}, '
        f'"file": {json.dumps(prediction.file)}, "sequence": "{prediction.sequence}", '
        f'"residues": [{objects("residue")}], "turns": [{objects("turn")}]{origins}}}'
    )

"""Tab-separated values: one header line, then the rows of one level."""

from collections.abc import Iterable, Iterator

from mufold_betaturn.output.rows import FIELDS, Options, Spelling, rows
from mufold_betaturn.turns import Prediction

_SPELLING = Spelling(false="0", true="1", no_type="-", quote="")


def tsv(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    yield "\t".join(FIELDS[options.level]) + "\n"
    for prediction in predictions:
        start = as_text(prediction.id) + "\t"
        fields = rows(prediction, options.level, options.all_windows, _SPELLING)
        yield "".join([start + "\t".join(row) + "\n" for row in fields])


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a user's text as a formula, even once it drops quotes."""
    return "'" + cell if cell.lstrip('"').startswith(("=", "+", "-", "@")) else cell

"""A view for people: the sequence in blocks, with its turns drawn under it, then their list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rich.color import ColorSystem
from rich.style import Style

from mufold_betaturn.output.rows import Options
from mufold_betaturn.output.style import COLOURS, is_dark, label, lanes
from mufold_betaturn.text import printable
from mufold_betaturn.turns import TURN_LENGTH, TYPES, Prediction, Turn, thousandths

_BLOCK = 60
_MARGIN = 12


def text(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    for prediction in predictions:
        count = len(prediction.turns)
        title = f"{printable(prediction.id)}: {len(prediction.residues)} residues, {count} turn"
        title = _styled(title + "s" * (count != 1), Style(bold=True), options)
        lines = [title, "", *_blocks(prediction, options), *_list(prediction, options)]
        yield "".join(f"{line.rstrip()}\n" for line in lines)


def _blocks(prediction: Prediction, options: Options) -> Iterator[str]:
    sequence, residues = prediction.sequence, prediction.residues
    confidence = [" "] * len(sequence)
    for position, p in zip(residues.position.tolist(), thousandths(residues.p_turn), strict=True):
        confidence[position - 1] = str(min(9, p // 100))
    turns_of_block: dict[int, list[Turn]] = {}
    for turn in prediction.turns:
        for block in {(turn.start - 1) // _BLOCK, (turn.end - 1) // _BLOCK}:
            turns_of_block.setdefault(block, []).append(turn)

    for block, offset in enumerate(range(0, len(sequence), _BLOCK)):
        letters = sequence[offset : offset + _BLOCK]
        ruler = "".join(f"{offset + n:>10}" for n in range(10, len(letters) + 1, 10))
        yield " " * _MARGIN + ruler
        yield f"{offset + 1:>{_MARGIN - 2}}  {letters}"
        yield f"{'confidence':<{_MARGIN}}{''.join(confidence[offset : offset + _BLOCK])}"
        for lane, drawn in enumerate(_lanes(turns_of_block.get(block, []), offset, options)):
            yield f"{'' if lane else 'turns':>{_MARGIN - 2}}  {drawn}"
        yield ""


def _lanes(turns: list[Turn], offset: int, options: Options) -> list[str]:
    """A turn's name stands where it starts, even if it then juts out of the block."""
    drawn: dict[int, str] = {}
    filled: dict[int, int] = {}
    for turn, lane in zip(turns, lanes(turn.start for turn in turns), strict=True):
        column = turn.start - 1 - offset
        bar = label(turn.type).ljust(TURN_LENGTH, "-") if column >= 0 else "-" * (turn.end - offset)
        space = " " * (column - filled.get(lane, 0))
        drawn[lane] = drawn.get(lane, "") + space + _styled(bar, _style(turn.type), options)
        filled[lane] = turn.end - offset
    return list(drawn.values())


def _list(prediction: Prediction, options: Options) -> Iterator[str]:
    windows = prediction.windows
    listed = windows if options.all_windows else windows.select(windows.called)
    if not len(listed):
        return
    yield " start     end  sequence  type  p_turn  p_type"
    for row, (start, name) in enumerate(zip(listed.position.tolist(), listed.types, strict=True)):
        end, p_turn = start + TURN_LENGTH - 1, listed.p_turn[row]
        shown = _styled(f"{label(name):<4}", _style(name), options) if name else "-   "
        p_type = f"{listed.p_types[row, TYPES.index(name)]:.3f}" if name else ""
        letters = prediction.sequence[start - 1 : end]
        yield f"{start:6}  {end:6}  {letters:8}  {shown}   {p_turn:.3f}   {p_type}"
    yield ""


def _style(turn_type: str) -> Style:
    return Style(color="#ffffff" if is_dark(turn_type) else "#000000", bgcolor=COLOURS[turn_type])


def _styled(words: str, style: Style, options: Options) -> str:
    return style.render(words, color_system=ColorSystem.EIGHT_BIT) if options.colour else words

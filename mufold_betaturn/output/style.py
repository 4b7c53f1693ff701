"""How types and names look to people."""

from collections.abc import Iterable

from mufold_betaturn.text import printable
from mufold_betaturn.turns import TURN_LENGTH

# Paul Tol's "muted" scheme, whose nine colours stay apart in each kind of colour blindness.
COLOURS = {
    "I": "#332288",
    "Ip": "#88CCEE",
    "II": "#CC6677",
    "IIp": "#882255",
    "IV": "#DDCC77",
    "VIa1": "#44AA99",
    "VIa2": "#999933",
    "VIb": "#AA4499",
    "VIII": "#117733",
}


def label(turn_type: str) -> str:
    return turn_type.replace("p", "\N{PRIME}")


def shortened(name: str) -> str:
    return printable(name if len(name) <= 50 else name[:49] + "\N{HORIZONTAL ELLIPSIS}")


def is_dark(turn_type: str) -> bool:
    """Whether white text reads better on the type's colour than black."""
    red, green, blue = rgb(turn_type)
    return 0.299 * red + 0.587 * green + 0.114 * blue < 125


def lanes(starts: Iterable[int], gap: int = 0) -> list[int]:
    """For each turn in order, the first lane in which it stays `gap` residues from the last."""
    free_from: list[int] = []
    found = []
    for start in starts:
        lane = next((i for i, free in enumerate(free_from) if free <= start), len(free_from))
        free_from[lane : lane + 1] = [start + TURN_LENGTH + gap]
        found.append(lane)
    return found


def rgb(turn_type: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(COLOURS[turn_type][1:])
    return red, green, blue

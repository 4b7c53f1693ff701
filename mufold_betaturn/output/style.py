"""How the types look to people."""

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


def rgb(turn_type: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(COLOURS[turn_type][1:])
    return red, green, blue

"""Turns the text of one record into chains of residues, or says why it cannot."""

from __future__ import annotations

import re
from dataclasses import dataclass

from Bio.Data.IUPACData import protein_letters_3to1_extended as ONE_LETTER

from mufold_betaturn.errors import SequenceError
from mufold_betaturn.sequences.fasta import MAX_RECORD

MAX_RESIDUES = 200_000
BREAK = "*"

_SPACE = re.compile(r"[\s\u200b\ufeff]+")
_NUMBER = re.compile(r"[0-9]+")
_STRANGE = re.compile(r"[^A-Za-z*:.\-]")
_NOT_LETTER = re.compile(r"[^A-Za-z]+")
_RCSB_NUCLEIC_ACID = re.compile(r"^\S+\|Chains? [^|]*\|[^|]*(?:[DR]NA\b|5'-[DR]\()|\bmol:na\b")

_MAX_PEPTIDE_TEXT = 2000
_DASH = r"\s*[-\u2010-\u2015\u2212]\s*"
_CODE = "(?:" + "|".join(ONE_LETTER) + ")"
_CAPS = re.compile(
    rf"^(?:(?i:acetyl|fmoc|boc|cbz|biotin|nh2|h2n)|FITC|Myr|pGlu|pyr){_DASH}"
    rf"|^Ac{_DASH}(?=[A-Za-z])|^ac{_DASH}(?=[A-Z])|^(?:cyclo|c(?=[(\[]))"
    rf"|{_DASH}(?i:nh[2\u2082]|conh2|cooh|oh|ome|amide)$|{_DASH}(?:AMC|pNA|NMe)$"
)
# In a longer text, this could be an A3M insertion between two gaps.
_MAX_MIXED_TEXT = 100
_NAMED_RESIDUE = re.compile(
    rf"(?:^|-)({_CODE}|Abu|Ahx|Aib|Cha|Cit|Dab|Dap|Hyp|Nal|Nle|Nva|Orn|Sar)(?:-|$)"
)
_THREE_LETTER_RUN = re.compile(rf"(?:{_CODE}){{2,}}")


@dataclass(frozen=True)
class Cleaned:
    chains: list[str]
    """Upper-case letters, with `BREAK` where a chain is interrupted."""
    had_gaps: bool
    mixed_case: bool


def is_nucleotide(header: str, text: str) -> bool:
    letters = _NOT_LETTER.sub("", text).upper()
    if not letters or 10 * sum(map(letters.count, "ACGTUN")) < 9 * len(letters):
        return False
    has_three_bases = sum(base in letters for base in "ACGTU") >= 3
    return (len(letters) >= 20 and has_three_bases) or bool(_RCSB_NUCLEIC_ACID.search(header))


def clean(text: str) -> Cleaned:
    if len(text) > MAX_RECORD:
        raise _too_long()
    _refuse_chemists_notation(text.strip())
    text = _SPACE.sub("", _without_position_numbers(text))
    if strange := _STRANGE.search(text):
        hint = (
            "Start each header on a line of its own"
            if strange[0] == ">"
            else "Use one letter for each residue, and X for an unknown or modified one"
        )
        raise SequenceError(f"it holds {strange[0]!r} {_after(text[: strange.start()])}. {hint}")

    # gffread writes a stop as a dot. In an alignment a dot is a gap.
    if text.isupper() and "-" not in text and ".." not in text:
        text = text.replace(".", BREAK)
    ungapped = text.replace("-", "").replace(".", "")
    chains = [chain for part in ungapped.upper().split(":") if (chain := part.rstrip(BREAK))]
    if sum(map(len, chains)) > MAX_RESIDUES:
        raise _too_long()
    return Cleaned(chains, ungapped != text, not (text.isupper() or text.islower()))


def _too_long() -> SequenceError:
    return SequenceError(
        f"it has more than {MAX_RESIDUES:,} residues, the limit. "
        "If it is several proteins, give each a header"
    )


def _after(before: str) -> str:
    count = len(_NOT_LETTER.sub("", before))
    return f"after residue {count}" if count else "at its start"


def _without_position_numbers(text: str) -> str:
    """A number that touches a letter must be that letter's position: G4S and His6 are not."""
    letters = scanned = 0
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        letters += len(_NOT_LETTER.sub("", text[scanned:start]))
        scanned = end
        follows, precedes = text[max(0, start - 1) : start].isalpha(), text[end : end + 1].isalpha()
        is_position = (follows and number[0] == str(letters)) or (
            not follows and number[0].lstrip("0") == str(letters + 1)
        )
        if (follows or precedes) and not is_position:
            raise SequenceError(
                f"it holds the number {number[0][:10]} {_after(text[:start])}, which is not a "
                "position. Write repeats out in full, and leave out modifications"
            )
    return _NUMBER.sub("", text)


def _refuse_chemists_notation(text: str) -> None:
    """Read letter by letter, `Ac-Ala-Gly` would pass for the eight residues ACALAGLY."""
    words = [word.title() for word in _NOT_LETTER.split(text) if word]
    codes = [word for word in words if word in ONE_LETTER]
    if _THREE_LETTER_RUN.fullmatch(letters := _NOT_LETTER.sub("", text)):
        codes = words = re.findall("...", letters)
    if len(codes) >= 2 and 2 * len(codes) >= len(words):
        example = "".join(ONE_LETTER[code] for code in codes[:20])
        raise SequenceError(
            "it is in three-letter code. Type one letter for each residue, without end groups: "
            + example
            + ("..." if len(codes) > 20 else "")
        )
    if len(text) <= _MAX_PEPTIDE_TEXT and _CAPS.search(text):
        raise SequenceError(
            "it is in chemists' notation, and end groups and rings cannot be modelled. "
            "Type only the residues, one letter each: GPGR for Ac-GPGR-NH2"
        )
    if len(text) <= _MAX_MIXED_TEXT and (named := _NAMED_RESIDUE.search(text)):
        raise SequenceError(
            f"it names the residue {named[1]}. Type one letter for each residue, "
            "and X for an unusual one"
        )

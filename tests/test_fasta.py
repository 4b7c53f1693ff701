import bz2
import gzip
import io
import logging
import lzma
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AMINO_ACIDS, PROTEIN_G, UBIQUITIN

from mufold_betaturn import InputError, Protein, Rejection, read_fasta

CLEAN = f">ubiquitin Homo sapiens\n{UBIQUITIN[:60]}\n{UBIQUITIN[60:]}\n>protéine_G\n{PROTEIN_G}\n"


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO, "mufold_betaturn")

    def read(content, name="in.fasta", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_fasta(path, **options))

    return read


def pairs(records):
    return [(record.id, record.sequence) for record in records]


SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 LE": ("\ufeff" + CLEAN).encode("utf-16-le"),
    "UTF-16 BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzipped UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "joined files with marks": CLEAN.replace(">", "\ufeff>"),
    "no final newline": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "comments": CLEAN.replace("\n", "\n; a note\n"),
    "title": "My proteins, 2024\n\n" + CLEAN,
    "indented": "  " + CLEAN.replace("\n", "\t\n  "),
    "space after >": CLEAN.replace(">", "> "),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_saved_file_reads_as_the_clean_one(read, content):
    assert pairs(read(content)) == [("ubiquitin", UBIQUITIN), ("protéine_G", PROTEIN_G)]


def test_content_and_not_the_name_tells_the_compression(read):
    assert pairs(read(CLEAN, "unpacked.fasta.gz")) == pairs(read(CLEAN))


@pytest.mark.parametrize(
    ("text", "sequence"),
    [
        ("mqifVKTL", "MQIFVKTL"),
        ("1 MQIF VKTL 8\n9\tTGK\xa0T", "MQIFVKTLTGKT"),
        ("1MQIF4\n5VKTL8", "MQIFVKTL"),
        ("MQIF*", "MQIF"),
        ("MQIF.", "MQIF"),
        ("--MQ-I..F-", "MQIF"),
        ("AC-DEFGH", "ACDEFGH"),
        ("MQ.if", "MQIF"),
        ("MQ.I-F", "MQIF"),
        ("MQ.IF", "MQ*IF"),
        ("*MQ**IF*", "*MQ**IF"),
        ("MUOBZJX", "MUOBZJX"),
        ("GTGG", "GTGG"),
        ("GA" * 30, "GA" * 30),
        ("ALAGLY", "ALAGLY"),
        ("MQIF:", "MQIF"),
    ],
)
def test_sequence_text(read, text, sequence):
    assert pairs(read(f">p\n{text}\n")) == [("p", sequence)]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Ac-GPGR-NH2", "GPGR"),
        ("Ac-GPGR", "chemists"),
        ("GPGR-NH\u2082", "chemists"),
        ("H-GPGR-OH", "chemists"),
        ("Biotin-GPGR", "chemists"),
        ("GPGR\u2013amide", "chemists"),
        ("cyclo(RGDfV)", "chemists"),
        ("Ala-Gly-Trp", "AGW"),
        ("H-Tyr-D-Ala-Gly-Phe-OH", "YAGF"),
        ("ALA GLY TRP", "AGW"),
        ("AlaGlyTrp", "AGW"),
        ("Ac-fPR", "chemists"),
        ("H-Aib-EGTF", "residue Aib"),
        ("RYVEV-D-Pro-GKKILQ", "residue Pro"),
        ("MKG4SLL", "number 4"),
        ("MKLH6", "number 6"),
        ("MK(me)L", "'(' after residue 2"),
        ("MKé", "'é'"),
        ("MKL>next", "line of its own"),
        pytest.param("MK" * 100_001, "200,000", id="too long"),
    ],
)
def test_a_bad_record_fails_alone_and_says_why(read, text, advice):
    bad, good = read(f">bad\n{text}\n>good\n{UBIQUITIN}\n")
    assert (bad.id, bad.failed, bad.line) == ("bad", True, 1)
    assert advice in bad.cause
    assert good.sequence == UBIQUITIN


def test_the_longest_record_is_accepted(read):
    assert len(read(">p\n" + "MK" * 100_000)[0].sequence) == 200_000


def test_a_chromosome_on_one_line_is_not_kept_in_memory(tmp_path):
    path = tmp_path / "chromosome.fasta.gz"
    path.write_bytes(gzip.compress(b">chr\n") + gzip.compress(b"ACGT" * 250_000) * 100)
    tracemalloc.start()
    [record] = read_fasta(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "DNA" in record.cause
    assert peak < 80e6


@pytest.mark.parametrize(
    "record",
    [
        ">x\n",
        ">x\n---*\n",
        ">x\n" + "ACGU" * 5,
        ">x\n" + "acgtn" * 18 + "R" * 10,
        ">x|Chain B|DNA (5'-D(*AP*TP*AP*T)-3')|\nATAT",
    ],
)
def test_empty_and_nucleotide_records_are_left_out_without_failing(read, record):
    [left_out] = read(record)
    assert isinstance(left_out, Rejection)
    assert not left_out.failed


def test_all_protein_turns_the_nucleotide_test_off(read):
    assert pairs(read(">x\n" + "ACGT" * 9, all_protein=True)) == [("x", "ACGT" * 9)]


def test_a_sequence_above_the_first_header_is_not_lost_silently(read):
    stray, protein = read(f"{UBIQUITIN}\n>g\n{PROTEIN_G}\n")
    assert stray.failed
    assert "no header" in stray.cause
    assert protein.id == "g"


def test_repeated_ids_take_the_next_unused_number(read, caplog):
    records = read("".join(f">{name} text\nMKL\n" for name in ["a", "a~2", "a", "a", "a~2"]))
    assert [record.id for record in records] == ["a", "a~2", "a~3", "a~4", "a~2~2"]
    assert records[2].header == "a text"
    assert "becomes a~3" in caplog.text


def test_joined_chains_are_numbered(read):
    assert pairs(read(">c\nMKL:\nPQR*:STV\n>c:1\nWW")) == [
        ("c:1", "MKL"),
        ("c:2", "PQR"),
        ("c:3", "STV"),
        ("c:1~2", "WW"),
    ]


def test_a3m_annotations_are_no_proteins(read):
    text = (
        "#4\t1\n>ss_pred PSIPRED\nCCHH\n>ss_conf\n9876\n>sa_dssp\nABCD\n>q\nMKLW\n>ss_1\nM-aLW\n\0"
    )
    assert pairs(read(text)) == [("q", "MKLW"), ("ss_1", "MALW")]


def test_each_notice_comes_once(read, caplog):
    read(">a\nGP-gR\n>b\nGP-aR\n")
    assert [caplog.text.count(words) for words in ("gaps", "fewer than 50", "not D")] == [1, 1, 1]


def test_a_header_that_is_not_utf8_is_reported(read, caplog):
    assert read(CLEAN.encode("cp1252"))[1].sequence == PROTEIN_G
    assert "not UTF-8" in caplog.text


def word_file():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("word/document.xml", "\n" + CLEAN)
    return content.getvalue()


FOREIGN = {
    "is empty": b" \n",
    "no FASTA header": UBIQUITIN,
    "PDB structure": "HEADER    HYDROLASE\nATOM      1  N   MET A   1",
    "mmCIF": "data_1UBQ\n#\n_entry.id   1UBQ\n",
    "GenBank": "LOCUS       NC_005816     9609 bp    DNA\nORIGIN\n",
    "Word": word_file(),
    "binary": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0\x03\n>a\nMKL",
    "RTF": "{\\rtf1\\ansi\n>a\nMKL}",
    "FASTQ": "@read\nACGT\n+\n>III\n",
    "PIR": ">P1;UBIQ\nUbiquitin\nMQIF*\n",
    "truncated": gzip.compress(CLEAN.encode())[:-20],
    "damaged": lzma.compress(CLEAN.encode())[:-20],
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_other_files_are_named_for_what_they_are(read, kind):
    with pytest.raises(InputError, match=rf"in\.fasta.*{kind}"):
        read(FOREIGN[kind])


@given(
    sequences=st.lists(
        st.text(AMINO_ACIDS + "UX", min_size=1, max_size=200), min_size=1, max_size=4
    ),
    width=st.integers(4, 90),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    case=st.sampled_from([str.upper, str.lower]),
    numbered=st.booleans(),
    pack=st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_layout_never_changes_a_sequence(
    read, sequences, width, newline, encoding, case, numbered, pack
):
    lines = []
    for number, sequence in enumerate(sequences):
        lines.append(f">p{number} some text")
        for start in range(0, len(sequence), width):
            lines.append(f"{start + 1} " * numbered + case(sequence[start : start + width]))
    records = read(pack(newline.join(lines).encode(encoding)), all_protein=True)
    assert [record.sequence for record in records] == sequences


@given(st.lists(st.text(">>\n\nMKacx*:.-;~2 1é", max_size=30) | st.text(max_size=5)))
def test_any_text_gives_records_with_unique_ids(read, parts):
    records = read(">first\n" + "".join(parts))
    assert len({record.id for record in records}) == len(records) > 0


AS_SAVED = {  # Proteins, and records left out.
    "aligned-msaprobs.fa": (8, 0),
    "colabfold-complexes.fasta": (8, 0),
    "ensembl-human.pep.fa": (16, 0),
    "hhsuite-query.a3m": (20, 0),
    "nucleotide-NC_005816.fna": (0, 1),
    "pearson-comments.pro": (1, 0),
    "prodigal-KK037166.faa": (19, 0),
    "rcsb_pdb_1TUP.fasta": (1, 2),
    "refseq-NC_005816.faa": (10, 0),
    "spaced-ubiquitin.fasta": (1, 0),
    "uniprot-selenocysteine.fasta": (3, 0),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_real_files(shared, name):
    path = shared / "fasta" / "as-saved" / name
    records = list(read_fasta(path))
    proteins = [record for record in records if isinstance(record, Protein)]
    assert (len(proteins), len(records) - len(proteins)) == AS_SAVED[name]
    assert not any(record.failed for record in records if isinstance(record, Rejection))
    if len(proteins) == len(records):
        lines = path.read_text().partition(">")[2].splitlines()[1:]
        letters = [c for line in lines if line[:1] not in ">;" for c in line.upper() if c.isalpha()]
        assert "".join(p.sequence for p in proteins).replace("*", "") == "".join(letters)

import bz2
import gzip
import io
import lzma
import re

import numpy as np
import pytest
from Bio import AlignIO
from Bio.Align import MultipleSeqAlignment
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st

from contactfold import InputError, limits
from contactfold.formats.alignments import read_alignment
from contactfold.formats.source import Source
from contactfold.protein.alphabet import AMINO_ACIDS, decode

A3M = ">query first\nMKVLEW\n>one\nMKqqV-EW\n>two\n-RVLDFp\n"
ROWS = ["MKVLEW", "MKV-EW", "-RVLDF"]


def read(content, query=None):
    data = content.encode() if isinstance(content, str) else content
    return read_alignment(Source("in", data), query)


def rows_of(content, query=None):
    return [decode(row) for row in read(content, query).alignment.rows]


@st.composite
def gapped_rows(draw):
    """Rows of one width, the first with some residues that no nucleotide has."""
    width = draw(st.integers(1, 150))
    row = st.text(AMINO_ACIDS + "-----", min_size=width, max_size=width)
    return ["WE" + one for one in draw(st.lists(row, min_size=1, max_size=5))]


def projected(rows, query=0):
    kept = [k for k, letter in enumerate(rows[query]) if letter != "-"]
    ordered = [rows[query], *rows[:query], *rows[query + 1 :]]
    return ["".join(row[k] for k in kept) for row in ordered]


def written_by_biopython(rows, layout):
    records = [SeqRecord(Seq(row), id=f"row{k}") for k, row in enumerate(rows)]
    text = io.StringIO()
    AlignIO.write(MultipleSeqAlignment(records), text, layout)
    return text.getvalue()


@pytest.mark.parametrize("layout", ["fasta", "clustal", "stockholm"])
@given(rows=gapped_rows())
def test_reads_what_biopython_writes(layout, rows):
    text = written_by_biopython(rows, layout)
    assert rows_of(text) == projected(rows)

    residues = [row.replace("-", "") for row in rows]
    assert rows_of(text, residues[-1]) == projected(rows, residues.index(residues[-1]))


@given(rows=gapped_rows())
def test_a2m_a3m_and_flat_agree(rows):
    def marked(row, filler):
        pairs = zip(row, rows[0], strict=True)
        return "".join(
            c if q != "-" else c.lower().replace("-", filler) for c, q in pairs
        )

    for filler in (".", ""):
        file = read("".join(f">r\n{marked(row, filler)}\n" for row in rows))
        assert [decode(row) for row in file.alignment.rows] == projected(rows)
        assert file.insertions == sum(
            c.islower() for row in rows for c in marked(row, filler)
        )
    assert rows_of("\n".join(rows)) == projected(rows)


@pytest.mark.parametrize(
    "content",
    [
        A3M.replace("\n", "\r\n"),
        A3M.replace("\n", "\r"),
        A3M.replace("\n", " \t\n\n"),
        A3M.rstrip(),
        A3M + "\0",
        "\ufeff" + A3M,
        "#A3M#\n" + A3M,
        "#6\t1\n" + A3M,
        A3M.replace("MKVLEW", "MKV\nLEW"),
        A3M.replace("MKVLEW", "1 MKV LEW 6"),
        A3M.replace("MKVLEW", "mkvlew"),
        A3M.replace("MKVLEW", "MKVLEW*"),
        A3M.replace("V-EW", "V-EW*"),
        A3M.replace("first", "Müller").encode("latin-1"),
        ">ss_dssp\nCPPH-?\n>ss_conf\n998\n765\n>sa_dssp\nABCDEF\n" + A3M,
        ">query_consensus\nmKxlew\n" + A3M,
        gzip.compress(A3M.encode()),
        bz2.compress(A3M.encode()),
        lzma.compress(A3M.encode()),
    ],
    ids=lambda content: repr(content[:30]),
)
def test_files_as_people_have_them(content):
    assert rows_of(content) == ROWS


def test_lower_case_in_the_query_is_a_position():
    assert rows_of(">q\nMKvLEW\n>a2m\nMRiLDW\n>b\nMK.LEW") == [
        "MKVLEW",
        "MRILDW",
        "MK-LEW",
    ]
    assert rows_of(">q\nMKvLEW\n>a3m\nMRLDW\n") == ["MKVLEW", "MR-LDW"]


def test_clustal_names_may_repeat():
    text = "CLUSTAL W\n\na MKV\na MRV\n  * *\n\na LEW\na L-W\n"
    assert rows_of(text) == ["MKVLEW", "MRVL-W"]


def test_rare_letters_are_mapped_with_one_warning():
    file = read(">q\nMUOBZJXW*\n>a\nMUOBZJXW*\n")
    assert [decode(row) for row in file.alignment.rows] == ["MCKXXXXW"] * 2
    assert len(file.warnings) == 1
    assert "1 U as C" in file.warnings[0]


def test_colabfold_header_gives_the_chains():
    assert read("#4,2\t1,1\n" + A3M).chains.breaks == (4,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "in: empty"),
        (" \n#A3M#\n", "in: empty"),
        (
            A3M + ">three\n",
            "in, line 7: 'three' has 0 aligned columns where the query has 6",
        ),
        (A3M + ">three\nMKVL\n", "line 7: 'three' has 4 aligned columns"),
        (A3M + ">three\nMKqqVL\n", "line 7: 'three' has 4 aligned columns"),
        ("MKVLEW\nMKV\n", "line 2: 'row 2' has 3 aligned columns"),
        (A3M.replace("V-E", "V?E"), "line 3: 'one' has '?'"),
        (A3M.replace("MKVLEW", "MKV*EW"), "line 1: 'query' has '*' at position 4"),
        ("My proteins\n" + A3M, "line 2: a > header, but text stands before"),
        ("#7\t1\n" + A3M, "line 1: chains of 7 residues"),
        (">r\nACGUACGUAGGCUA\n", "looks like RNA (letters A, C, G, U)"),
        (">d\nacgtnacgtaggcta\n", "looks like DNA"),
        ("# STOCKHOLM 1.0\na MKV\nb MRV\n", "line 3: cut off"),
        ("# STOCKHOLM 1.0\na MKV\n//\n# STOCKHOLM 1.0\n", "line 4: more follows"),
        ("CLUSTAL\n\na MKV\nb MRV\n\na LEW\n", "line 6: cut off: row 'b'"),
        ("CLUSTAL\n\na MKV\nb MRV\n\na LEW\nc LEW\n", "line 7: expected row 'b'"),
        (gzip.compress(A3M.encode())[:-9], "cut off or damaged"),
        (lzma.compress(A3M.encode())[:-20], "cut off or damaged"),
        (np.random.default_rng(0).bytes(500), "line 1: binary data"),
        (A3M.encode("utf-16"), "not UTF-8"),
        (">long\n" + "MKW" * 2000, "6,000 residues, and the limit is 5,000"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_faults_are_named_in_one_line(content, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        read(content)
    assert str(raised.value).startswith("in")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("query", ["MKVLE", "MKVLEWW", "MKVLEF"])
def test_a_query_that_is_no_row_is_refused(query):
    with pytest.raises(InputError, match="no row is the query"):
        read(A3M, query)


def test_depth_and_size_are_bounded(monkeypatch):
    with pytest.raises(InputError, match="past the limit of 20 bytes"):
        read_alignment(Source("in", gzip.compress(A3M.encode()), max_characters=20))
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="line 5: more than 2 rows"):
        read(A3M)


@given(
    st.sampled_from(["", ">q\nMKV\n", "CLUSTAL\n", "# STOCKHOLM 1.0\nq MKV\n"]),
    st.lists(
        st.sampled_from([*"MKVk-.*># \n\n\n1é\0", "//", "q ", "ss_"]), max_size=25
    ),
)
def test_any_text_is_read_or_refused(start, parts):
    try:
        rows = rows_of(start + "".join(parts))
    except InputError:
        return
    assert "-" not in rows[0]

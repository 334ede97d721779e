import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import contactfold
from contactfold.formats.contact_readers import read_contacts
from contactfold.formats.source import Source

QUERY = "MKVLEWFRD"
CSV = "i,j,residue_i,residue_j,separation,score\n1,8,M,R,7,0.75\n2,9,K,D,7,0.5\n"
RR = f"PFRMAT RR\nREMARK a, b\nMODEL 1\n{QUERY}\n1 8 0 8 0.75\n2 9 0 8 0.5\nEND\n"


def read(text, query=QUERY, name="in"):
    return read_contacts(Source(name, text.encode()), query)


def matrix(entries):
    rows = ([str(entries.get((i, j), 0)) for j in range(9)] for i in range(9))
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        RR,
        "\ufeff" + CSV.upper().replace("\n", "\r\n") + ",,,,,\r\n",
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        "sep=;\nMy contacts\n" + CSV.replace(",", ";"),
        re.sub(r"[^,\n]+", r'"\g<0>"', CSV),
        "i,A_i,j,A_j,fn,cn\n1,M,8,R,0,0.75\n2,K,9,D,0,0.5\n",
        "1 M 8 R 0 0.75\n2 K 9 D 0 0.5\n",
        "9 2 0 8 0.5\n1 8 0 8 0.75\n",
        matrix({(0, 7): 0.75, (7, 0): 0.75, (1, 8): 0.5, (8, 1): 0.5}) + "#>META> {}\n",
        matrix({(7, 0): 0.75, (8, 1): 0.5}),
    ],
    ids=lambda text: repr(text[:14]),
)
def test_every_format_gives_the_same_contacts(text):
    assert read(text).top(2) == [(1, 8, "M", "R", 7, 0.75), (2, 9, "K", "D", 7, 0.5)]


def test_headers_in_words_still_give_the_letters():
    assert read(CSV.replace("residue_", "Residue "), None).sequence == "MKXXXXXRD"


def test_a_domain_numbered_from_its_protein_has_its_own_length():
    assert read("123 M 130 R 0 0.75\n", None).sequence == "MXXXXXXR"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (CSV[:-5], "line 3: expected two positions and a score"),
        (CSV.replace("0.5", "nan"), "line 3: expected two positions"),
        (CSV.replace("0.5", "0,5"), "line 3: more cells than the header"),
        (CSV.replace("K,D", "W,D"), "line 3: position 2 is W, but K in the query"),
        (CSV.replace("score", "value"), "line 1: expected a header"),
        (RR.removesuffix("END\n"), "line 6: cut off"),
        (RR.replace(QUERY, "WWWWEEEEF"), "its sequence is not the query"),
        ("0 8 0 8 0.5\n", "line 1: positions count from 1"),
        ("1 99999999999 0 8 0.5\n", "line 1: positions count from 1 to 5,000"),
        ("1 10 0 8 0.5\n", "line 1: position 10 is past the query's end"),
        ("1 8 0 8 0.5\n2 9 0\n", "line 2: cut off"),
        (matrix({})[:-5], "line 9: ragged"),
        (matrix({})[:-18], "cut off, or not square"),
    ],
    ids=lambda value: repr(value[-18:]),
)
def test_faults_are_named(text, message):
    with pytest.raises(contactfold.InputError, match=re.escape(message)):
        read(text)


def test_a_damaged_npz_is_refused():
    with pytest.raises(contactfold.InputError, match="not an npz file"):
        read("PK\3\4 and no more", name="in.npz")


@given(
    st.lists(
        st.sampled_from([*'i j,;"\n\n\t01 8M.-é', "score", "END", "1e99"]), max_size=30
    )
)
def test_any_text_is_read_or_refused(parts):
    try:
        contacts = read("".join(parts), None)
    except contactfold.InputError:
        return
    assert contacts.score.shape == (len(contacts.sequence),) * 2


@pytest.mark.parametrize("format", ["csv", "rr", "npz"])
def test_our_own_files_read_back(format, family, tmp_path):
    prediction = contactfold.predict(family, method="gremlin", output=tmp_path)
    path = tmp_path / "family" / f"contacts.{format}"
    read_back = read_contacts(Source.open(path))
    assert [c[:5] for c in read_back.top(40)] == [c[:5] for c in prediction.top(40)]
    assert contactfold.compare(prediction, path)["long", "L/5"] == 1

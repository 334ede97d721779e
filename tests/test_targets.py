import io

import pytest

from contactfold import InputError
from contactfold.formats.source import Source
from contactfold.formats.targets import find_targets, safe_name
from tests.samples import UBIQUITIN


def loaded(*inputs, **options):
    targets = [pending.load() for pending in find_targets(inputs, **options)]
    return [(one.name, one.sequence, one.alignment.depth) for one in targets]


def test_fasta_without_gaps_is_a_list_and_with_gaps_an_alignment(tmp_path):
    path = tmp_path / "two.fasta"
    path.write_text(">a x\nMKVL\n>sp|P1|B\nmrvl*\n")
    assert loaded(path) == [("a", "MKVL", 1), ("sp_P1_B", "MRVL", 1)]
    path.write_text(">a\nMKVL\n>b\nMR-L\n")
    assert loaded(path) == [("two", "MKVL", 2)]


def test_a3m_without_gaps_is_an_alignment(tmp_path):
    (tmp_path / "same.A3M").write_text(">101\nMKVL\n>101\nMKVL\n")
    assert loaded(tmp_path / "same.A3M") == [("same", "MKVL", 2)]


def test_files_with_one_stem_are_one_target(tmp_path):
    (tmp_path / "1abc.fasta").write_text(">other\nMRVL\n")
    (tmp_path / "1abc.aln").write_text("MK-L\nMRVL\n")
    (tmp_path / "list.fa").write_text(">x\nWWEE\n>y\nEEWW\n")
    for ignored in ("1abc.pdb", "notes.txt", "._1abc.fasta"):
        (tmp_path / ignored).write_bytes(b"\xff?")
    assert loaded(tmp_path) == [("1abc", "MRVL", 2), ("x", "WWEE", 1), ("y", "EEWW", 1)]


def test_no_msa_does_not_open_the_alignment(tmp_path):
    (tmp_path / "t.fasta").write_text(">t\nMRVL\n")
    (tmp_path / "t.aln").write_text("MRVL\nM\n")
    [pending] = find_targets([tmp_path])
    assert pending.load(use_alignment=False).alignment.depth == 1
    with pytest.raises(InputError, match="ragged"):
        pending.load()


def test_bare_sequences_and_standard_input(monkeypatch):
    long, numbered = UBIQUITIN * 5, f"1 {UBIQUITIN[:40].lower()}\n41 {UBIQUITIN[40:]}"
    found = loaded(long, numbered, f">named\n{UBIQUITIN}")
    assert [sequence for _, sequence, _ in found] == [long, UBIQUITIN, UBIQUITIN]
    assert len({name for name, _, _ in found}) == 3

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"MKVLEW\n")))
    assert loaded("-") == [("stdin", "MKVLEW", 1)]


@pytest.mark.parametrize(
    "name", ["alignments", "README", "protein.fasta", "a/MKVLEWMKVLEW"]
)
def test_a_mistyped_name_is_not_taken_for_a_sequence(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        loaded(name)


def test_wrapped_lines_with_no_header_are_ambiguous(tmp_path):
    (tmp_path / "pasted.txt").write_text("MKVLEW\nRRDEWF\n")
    with pytest.raises(InputError, match="line 2: several lines with no header"):
        loaded(tmp_path / "pasted.txt")


def test_msa_is_matched_to_the_query():
    msa = Source("x.aln", b"MK-LEWMKVLEW\nMRVLEWMKVLEW\n")
    [(_, sequence, depth)] = loaded("MRVLEWMKVLEW", msa=[msa])
    assert (sequence, depth) == ("MRVLEWMKVLEW", 2)


def test_names_never_collide_or_leave_the_folder():
    headers = ["../../up", "a", "A", "a", "a_2", "", "..", "é" * 300, "é" * 301]
    names = [name for name, _, _ in loaded("".join(f">{h}\nMKW\n" for h in headers))]
    assert names[:4] == ["up", "a", "A_2", "a_3"]
    assert len({name.casefold() for name in names}) == len(headers)
    assert all(safe_name(name) == name for name in names)

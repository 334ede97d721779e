import numpy as np
import pytest

import contactfold
from contactfold import InputError
from contactfold.formats.pairing import read_taxa
from contactfold.formats.source import Source
from contactfold.formats.targets import find_targets
from contactfold.protein.alphabet import decode
from tests.samples import (
    PLANTED,
    UBIQUITIN,
    pdb_text,
    random_atoms,
    random_sequence,
    table,
)


def paired_rows(*texts, taxa=None):
    sources = [Source("chain.a3m", text.encode()) for text in texts]
    [pending] = find_targets([], sources, taxa)
    return [*map(decode, pending.load().alignment.rows)]


def test_each_taxon_pairs_its_nearest_homologues():
    first = (
        ">q\nMKVL\n>far OX=1\nWWWL\n>near OX=1\nMKWL\n>only OX=3\nMK-L\n>x OX=2\nAKVL"
    )
    second = ">ss_pred\nCCC\n>q\nEEF\n>y TaxID=2\nEDaaF\n>z TaxID=1\nDDF\n>none\nEEY"
    assert paired_rows(first, second) == [
        *("MKVLEEF", "MKWLDDF", "AKVLEDF"),
        *("WWWL---", "MK-L---", "----EEY"),
    ]


@pytest.mark.parametrize(
    ("first", "second", "taxa"),
    [
        (">q\nMKVL\n>sp|P1|A_ECOLI/1-4\nMRVL", ">q\nEEF\n>B_ECOLI\nEDF", None),
        (">q\nMKVL\n>sp|P1|A/1-4\nMRVL", ">q\nEEF\n>b OX=9\nEDF", {"P1": "9"}),
        (
            "# STOCKHOLM 1.0\n#=GS a DE toxin OX=9 GN=t\nq MKVL\na MRVL\n//",
            ">q\nEEF\n>b OX=9\nEDF",
            None,
        ),
    ],
    ids=["species codes", "a table", "Stockholm"],
)
def test_other_ways_to_name_a_taxon(first, second, taxa):
    assert paired_rows(first, second, taxa=taxa) == ["MKVLEEF", "MRVLEDF"]


def test_rows_with_no_taxon_are_refused():
    with pytest.raises(InputError, match="no row has a taxon"):
        paired_rows(">q\nMKVL\n>UniRef100_P1\nMRVL", ">q\nEEF\n>b OX=9\nEDF")
    with pytest.raises(InputError, match=r"line 3: .* another taxon"):
        read_taxa(Source("taxa.csv", b"name,taxon\na,1\na,2\n"))


def test_every_way_to_give_a_complex_finds_the_planted_pairs(
    family, partners, run, tmp_path
):
    rows = family.read_text().split()
    joined = f"{rows[0][:20]}:{rows[0][20:]}"
    colabfold, marked = tmp_path / "colabfold.a3m", tmp_path / "marked.a3m"
    colabfold.write_text(
        "#20,20\t1,1\n" + "".join(f">101\t102\n{row}\n" for row in rows)
    )
    marked.write_text("".join(f">row\n{row[:20]}:{row[20:]}\n" for row in rows))
    both = [f"--msa={one}" for one in partners]
    ways = [colabfold], [marked], [joined, f"--msa={family}"], both, [joined, *both]
    for number, way in enumerate(ways):
        ran = run("predict", *way, "--method=gremlin", "-o", tmp_path / str(number))
        assert "299 rows paired" in ran.out
        [path] = tmp_path.glob(f"{number}/*/interface.csv")
        names = ("chain_i", "position_i", "chain_j", "position_j", "j")
        assert {(*map(row.get, names),) for row in table(path)[:4]} == {
            ("A", str(i), "B", str(j - 20), str(j)) for i, j in PLANTED
        }


def test_fusion_does_not_take_the_chains_for_joined():
    first, second = UBIQUITIN[:40], random_sequence(20)
    joined, apart = (
        contactfold.predict(first + m + second, model="small") for m in ("", ":")
    )
    assert joined.score[39, 40] > 0.9
    assert apart.score[39, 40] < 0.5
    assert (40, 41) in [one[:2] for one in apart.top(10**4)]
    assert "0 rows pair the chains" in apart.warnings[-1]


@pytest.mark.parametrize("method", ["fusion", "gremlin"])
def test_each_chain_scores_as_alone_and_lone_rows_leave_the_interface(partners, method):
    options = {"method": method, "model": "small"}
    before = contactfold.predict(msa=partners, **options)
    lone = (f">lone OX={k + 900}\n{random_sequence(20, k)}\n" for k in range(30))
    partners[1].write_text(partners[1].read_text() + "".join(lone))
    after = contactfold.predict(msa=partners, **options)
    alone = contactfold.predict(partners[1], **options)
    assert np.array_equal(after.score[:20], before.score[:20])
    # The rows come in another order, which rounds differently.
    np.testing.assert_allclose(after.score[20:, 20:], alone.score, atol=0.03)
    assert after.neff == pytest.approx(before.neff + 30, abs=1)
    if alone.distogram:
        np.testing.assert_allclose(
            after.distogram.dense()[20:, 20:, :12],
            alone.distogram.dense()[..., :12],
            atol=0.03,
        )
        assert np.array_equal(
            after.distogram.dense()[:20], before.distogram.dense()[:20]
        )


def test_the_native_copy_that_touches_is_used(partners, tmp_path):
    result = contactfold.predict(msa=partners, method="gremlin", output=tmp_path)
    first = random_atoms(20) + np.arange(20)[:, None, None] * 20
    second = first + np.array([0, 90, 0])
    second[16:] = first[:4] + 1
    (native := tmp_path / "native.pdb").write_text(
        pdb_text(result.sequence[20:], second + 300, chain="X")
        + pdb_text(result.sequence[:20], first, chain="Y")
        + pdb_text(result.sequence[20:], second, chain="Z")
    )
    folder = tmp_path / result.name
    for given in (result, folder, folder / "contacts.csv"):
        [found] = contactfold.evaluate(given, native).targets
        assert found.native.chain == "Y,Z"
        assert found.figures["between", "L/10"].precision == 1
        assert found.figures["long", "L"].pairs == 0
    assert (
        contactfold.evaluate(result, native, chain="X,Y").mean["between", "5"].precision
        == 0
    )


def test_a_search_pairs_each_chains_hits(tmp_path):
    chains, rng = (
        (random_sequence(60, 1), random_sequence(50, 2)),
        np.random.default_rng(0),
    )

    def mutated(chain):
        return "".join(np.where(rng.random(len(chain)) < 0.2, "A", [*chain]))

    records = [
        f">{name}{taxon} OX={taxon}\n{mutated(one)}\n"
        for name, one in zip("ab", chains, strict=True)
        for taxon in range(5 if name == "a" else 3)
    ]
    (database := tmp_path / "both.fasta").write_text("".join(records))
    query = f">pair/11-70:/5-54\n{':'.join(chains)}"
    found = contactfold.align(query, database=database, output=tmp_path)
    assert (found.target.paired_rows, found.depth) == (3, 6)
    [again] = find_targets([found.path(tmp_path)])
    assert again.load().chains == found.target.chains
    assert np.array_equal(again.load().alignment.rows, found.target.alignment.rows)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("MKVLEWRD:AAWEEK", {"fold": True}, "folding takes one chain"),
        ("MKVLEWRD:AAWEEK", {"method": "epcmap"}, "epcmap takes one chain"),
        ("MKVLEWRD:MKVLEWRD", {}, "give the chain once"),
        ("MKVLEWRD::AAWEEK", {}, "a chain on each side"),
        ("MKVLEWRD:" * 60 + "W", {}, "limit is 52 chains"),
    ],
)
def test_what_cannot_be_done_is_refused(query, options, message):
    with pytest.raises(InputError, match=message):
        contactfold.predict(query, **options)

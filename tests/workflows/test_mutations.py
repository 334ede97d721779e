import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

import contactfold
from contactfold import InputError
from contactfold.formats.mutants import read_mutants
from contactfold.formats.source import Source
from contactfold.language_model import loading
from contactfold.language_model.checkpoints import ESM2_35M
from contactfold.language_model.likelihoods import PASSES, residue_logits
from contactfold.options import Model, NumberType
from contactfold.protein.alphabet import AMINO_ACIDS, encode
from tests.samples import UBIQUITIN, table

NUMBERED = f">UBI/101-176\n{UBIQUITIN}"


@pytest.fixture(scope="module")
def effects():
    return contactfold.mutate(NUMBERED, model="small", number_type="float32")


@torch.no_grad()
def test_esm_agrees_with_transformers(effects):
    pinned = {
        "pretrained_model_name_or_path": ESM2_35M.repository,
        "revision": ESM2_35M.revision,
    }
    model, tokenise = (
        EsmForMaskedLM.from_pretrained(**pinned),
        AutoTokenizer.from_pretrained(**pinned),
    )
    tokens = tokenise(UBIQUITIN, return_tensors="pt")
    tokens["input_ids"][0, 3:-1:PASSES] = tokenise.mask_token_id
    logits = (
        model(**tokens)
        .logits[0, 1:-1, tokenise.convert_tokens_to_ids([*AMINO_ACIDS])]
        .numpy()
    )
    expected = logits - logits[range(76), encode(UBIQUITIN), None]
    np.testing.assert_allclose(effects.esm[2::PASSES], expected[2::PASSES], atol=2e-3)


def test_a_long_chain_is_read_in_windows():
    esm = loading.shared(Model.SMALL, torch.device("cpu"), NumberType.FLOAT32)
    pieces = residue_logits(esm, UBIQUITIN, 48)
    # Positions 32-63 are read in a window from 24 to 71, so nothing else can matter.
    other = residue_logits(esm, "W" * 24 + UBIQUITIN[24:72] + "WWWW", 48)
    torch.testing.assert_close(pieces[32:64], other[32:64])
    assert not torch.allclose(pieces[64:], other[64:], atol=0.01)


def test_potts_effects_are_differences_of_the_models_energy(family):
    found = contactfold.mutate(family, model="small")
    kept = contactfold.predict(family, method="gremlin", format="potts").potts
    (i, j), query = kept.pairs.T, encode(found.sequence)

    def log_odds(position, code):
        x = np.where(np.arange(40) == position, code, query)
        pairs = kept.couplings[range(len(i)), x[i], x[j]].sum(dtype=float)
        return kept.fields[range(40), x].sum() + pairs

    expected = np.array([[log_odds(p, a) for a in range(20)] for p in range(40)])
    expected -= log_odds(0, query[0])
    np.testing.assert_allclose(found.potts, expected, atol=0.5)
    assert np.abs(found.potts - expected).mean() < 0.1


def test_every_position_is_scored_and_thin_ones_are_flagged(family, run, tmp_path):
    query, *rows = family.read_text().split()
    family.write_text("\n".join([query, *("-" * 5 + row[5:] for row in rows)]))
    ran = run(
        "mutate", family, "--model=small", f"--mutants={query[0]}1W", "-o", tmp_path
    )
    assert "cover 5 of 40 positions" in ran.err
    assert ran.out.endswith("thin\n")
    rows = table(tmp_path / "family/substitutions.csv")
    assert len({row["mutant"] for row in rows}) == 40 * 19
    for row in rows:
        effect, esm, potts = (float(row[name]) for name in ("effect", "esm", "potts"))
        assert row["thin"] == str(int(int(row["i"]) <= 5))
        assert min(esm, potts) <= effect <= max(esm, potts)
        assert row["thin"] == "0" or effect == pytest.approx(esm, abs=0.1)


def test_mutants_go_by_the_headers_numbers_and_add_up(effects):
    single, other, both, same = effects.score(
        ["K148R", "i144a", "K148R:I144A", "K148K"]
    )
    assert single.effect == effects.esm[47, AMINO_ACIDS.index("R")]
    assert (other.mutant, other.potts, same.effect) == ("I144A", None, 0)
    assert both.effect == pytest.approx(single.effect + other.effect)


@pytest.mark.parametrize(
    ("mutant", "message"),
    [
        ("K147R", "the query has G147"),
        ("K48R", "outside the query, M101 to G176"),
        ("K148*", "expected one like K48R"),
        ("K148R:K148A", "one position twice"),
    ],
)
def test_a_wrong_mutant_is_refused(effects, mutant, message):
    with pytest.raises(InputError, match=message):
        effects.score(mutant)


def test_in_a_complex_a_mutant_names_its_chain():
    found = contactfold.mutate("MKVLXWRD:AAWEEK", model="small", mutants="B/W3A")
    assert found.chosen[0].effect == found.effect[10, 0]
    assert len(found.singles()) == 13 * 19
    assert found.png().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="needs its chain"):
        found.score("M1A")


@pytest.mark.parametrize(
    "text", ["K48R\r\n\r\nI44A:L8A\r\n", "Scan 1\nscore;Mutant\n0,5;K48R\n1;I44A:L8A"]
)
def test_mutants_are_read_from_a_list_or_a_table(text):
    assert read_mutants(Source("file", text.encode())) == ["K48R", "I44A:L8A"]

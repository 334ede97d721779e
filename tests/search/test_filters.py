import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import contactfold
from contactfold.options import Search
from contactfold.profiles.filters import passing
from contactfold.profiles.thinning import diverse_rows
from contactfold.profiles.weights import weigh
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import GAP, encode
from tests.samples import UBIQUITIN
from tests.search.databases import hit_names

TENTHS = st.integers(0, 10)


@given(
    st.lists(st.text("AC-", min_size=10, max_size=10), max_size=12),
    TENTHS,
    TENTHS,
    TENTHS,
)
def test_filters_follow_their_definitions(hits, coverage, least, most):
    def matches(row, other):
        return sum(a == b != "-" for a, b in zip(row, other, strict=True))

    rows, expected = ["AACCAACCAC", *hits], [0]
    for number, row in enumerate(hits, 1):
        residues = 10 - row.count("-")
        if (
            residues >= coverage
            and 10 * matches(row, rows[0]) >= least * max(residues, 1)
            and all(10 * matches(row, rows[k]) <= most * residues for k in expected)
        ):
            expected.append(number)
    search = Search("any", 1, 1, coverage / 10, least / 10, most / 10)
    kept = passing(Alignment(np.array([*map(encode, rows)])), search)
    assert np.flatnonzero(kept).tolist() == expected


def test_filtered_hits_keep_their_names(database):
    every = contactfold.align(UBIQUITIN, database=database)
    whole = contactfold.align(UBIQUITIN, database=database, min_coverage=0.9)
    coverage = (every.target.alignment.rows[1:] != GAP).mean(1)
    assert 1 < whole.depth < every.depth
    assert hit_names(whole) == np.array(hit_names(every))[coverage >= 0.9].tolist()


def test_thinning_keeps_the_rare_rows_among_near_copies():
    rng = np.random.default_rng(0)
    rare = rng.integers(GAP, size=(100, 60), dtype=np.uint8)
    copies = np.tile(rare[0], (20_000, 1))
    copies[np.arange(len(copies)), rng.integers(60, size=len(copies))] = 0
    rows = np.concatenate(
        [rare[:1], rng.permutation(np.concatenate([rare[1:], copies]))]
    )
    few = diverse_rows(Alignment(rows), 200, seed=1)
    assert few.depth == 200
    assert (few.rows[0] == rows[0]).all()
    # A random sample would have a Neff of about 2.
    assert weigh(few).profile.neff > 95
    assert (diverse_rows(Alignment(rows), 200, seed=1).rows == few.rows).all()
    assert (diverse_rows(Alignment(rows), 200, seed=2).rows != few.rows).any()

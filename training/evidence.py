"""What a method may be told of a training chain's family, from all to nothing."""

import numpy as np

from contactfold.profiles.weights import weigh
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import GAP
from training.chains import Chain, homologues

_MOST_DRAWN_ROWS, _MOST_REAL_ROWS = 300, 500
_STORED_SHARE = 0.55


def thinned(rows: Alignment, depth: int, rng: np.random.Generator) -> Alignment:
    """Keep the query and random other rows, `depth` in all."""
    others = 1 + rng.permutation(rows.depth - 1)[: depth - 1]
    return Alignment(rows.rows[np.append(0, np.sort(others))])


def alignment_of(chain: Chain) -> Alignment:
    """Return a family's whole alignment."""
    assert chain.alignment
    return Alignment(homologues(chain.alignment))


def best_profile(chain: Chain) -> Profile:
    """Return the stored profile, else the alignment's, else the query's own."""
    if chain.profile is not None:
        return Profile.of_table(chain.profile)
    if chain.alignment:
        return weigh(alignment_of(chain)).profile
    return Profile.of_query(chain.sequence)


def some_profile(chain: Chain, bare_share: float, rng: np.random.Generator) -> Profile:
    """Draw one of the kinds of profile that users bring.

    Stored profiles are smoother than an alignment's raw frequencies, so some are
    replaced by the counts of a few rows drawn from them.
    """
    query = Profile.of_query(chain.sequence)
    if rng.random() < bare_share:
        return query
    if chain.alignment:
        depth = round(_MOST_REAL_ROWS ** rng.random() ** 0.5)
        return weigh(thinned(alignment_of(chain), depth, rng)).profile
    stored = best_profile(chain)
    if chain.profile is None or rng.random() < _STORED_SHARE:
        return stored
    depth = round(_MOST_DRAWN_ROWS ** rng.random())
    shares = stored.frequencies.astype(float) ** rng.uniform(1, 1.6)
    shares[:, :GAP] += 1e-9
    counts = rng.multinomial(depth, shares / shares.sum(1, keepdims=True))
    frequencies = (counts + query.frequencies) / (depth + 1)
    return Profile(depth + 1, frequencies.astype(np.float32))

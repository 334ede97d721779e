"""Damaged files and requests get a result or an `InputError`, and nothing else."""

import gzip
import io
import os
import random
from contextlib import suppress

import numpy as np
import pytest
from google.protobuf.message import DecodeError

from contactfold import InputError
from contactfold.formats.archives import write_npz
from contactfold.formats.mutants import parse_mutants, read_mutants
from contactfold.formats.pairing import read_taxa
from contactfold.formats.profile_files import read_profile
from contactfold.formats.source import Source
from contactfold.formats.structures import read_chains
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.gateway.job_run import stored_request
from contactfold.options import (
    USUAL_FORMATS,
    Folding,
    Format,
    Hardware,
    Method,
    Search,
    Settings,
)
from contactfold.pipeline import recipes
from contactfold.pipeline.exports import exports
from contactfold.pipeline.loading import prediction_from
from contactfold.pipeline.mutation_recipes import scan
from contactfold.pipeline.stages import Embedded
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import encode
from contactfold.protein.chains import Chains
from contactfold.protein.contacts import ContactMap
from contactfold.protein.distogram import Distogram
from contactfold.protein.target import Target
from contactfold.rpc.allowance import InputPool
from contactfold.rpc.codecs import CODECS
from contactfold.rpc.messages import from_options
from contactfold.rpc.targets import decode_target
from tests.samples import pdb_text, random_atoms

TRIALS = int(os.environ.get("FUZZ_TRIALS", "150"))
QUERY = "MKVLEWRDFG"
ODD = [
    *(bytes([one]) for one in b'\0\n\r\t :>#/,;-.*"0\xff'),
    b"nan",
    b"1e99",
    b"-1",
    b"99999999999",
    "²é".encode(),
]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 1, 3, 20, 9999])
        data[start:end] = rng.choice(
            [b"", rng.randbytes(1), rng.choice(ODD), data[start:end] * 2]
        )
    return bytes(data)


def as_target(source):
    find_targets([], [source])[0].load()


def as_queries(source):
    for pending in find_targets([">" + source.content.decode(errors="replace")]):
        pending.load()


def as_partner(source):
    PendingTarget(
        "pair", sources=(source, Source("b", b">q\nEEF\n>b OX=1\nEDF"))
    ).load()


def as_contacts(source):
    prediction = prediction_from("any", source, None)
    if len(prediction.sequence) < 100:
        for write in exports(
            prediction, [*USUAL_FORMATS, Format.CCMPRED], None
        ).values():
            write(io.BytesIO())


def npz_bytes():
    contacts = ContactMap(QUERY, np.ones((10, 10), np.float32), Chains((4,), (3, 9)))
    write_npz(file := io.BytesIO(), contacts, Distogram.empty(10), None)
    return file.getvalue()


FILES = {
    "a.a3m": (
        as_target,
        b"#4,2\t1,1\n>q/3-6:/1-2\nMKVLEW\n>a\nMRaaV-EW\n>ss_pred\nCCCCCC\n",
    ),
    "a.sto": (as_target, b"# STOCKHOLM 1.0\nq MK.V\na MRaV\n\nq LEW\na L-W\n//\n"),
    "a.aln": (as_target, b"CLUSTAL W\n\nq MKV 3\na MRV 3\n  * *\n\nq LEW\na L-W\n"),
    "a.aln.gz": (as_target, gzip.compress(b"MKVLEW\nMR-LEW\n", mtime=0)),
    "a.fasta": (as_queries, b"a/5-10 x\nMKVLEW*\n>b\nMKV:LEW\n"),
    "b.a3m": (as_partner, b">q\nMKVL\n>a OX=1\nMRVL\n>B_ECOLI\nM-VL\n"),
    "a.rr": (
        as_contacts,
        b"PFRMAT RR\nMODEL 1\nMKVLEWRDFG\n1 9 0 8 0.5\n2 10 0 8 0.4\nEND\n",
    ),
    "a.csv": (as_contacts, b"i,A_i,j,A_j,fn,cn\n11,M,19,F,0,2.5\n12,K,20,G,0,1\n"),
    "a.mat": (as_contacts, b"0 1 2 3 4 5 6\n" * 7),
    "a.npz": (as_contacts, npz_bytes()),
    "a.pdb": (read_chains, pdb_text("MKG", random_atoms(3)).encode()),
    "a.profile": (
        lambda source: read_profile(source, "MK"),
        b"1 M%s\n2 K%s\n" % (b" 5" * 20, b" 5" * 20),
    ),
    "taxa.csv": (read_taxa, b"name,taxon\na,1\nb,2\n"),
    "mutants.csv": (
        lambda source: parse_mutants(read_mutants(source), QUERY, Chains()),
        b"mutant,score\nK2R,1\nM1A:V3W,2\n",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    (read, content), rng = FILES[name], random.Random(name)
    read(Source(name, content))
    for _ in range(TRIALS):
        with suppress(InputError):
            read(Source(name, damaged(content, rng)))


def damaged_streams(messages, rng):
    for _ in range(TRIALS):
        stream, place = [*messages], rng.randrange(len(messages))
        # The numbers and names are at a message's start, and an array's bytes after.
        data = stream[place].SerializeToString()
        with suppress(DecodeError):
            changed = type(stream[place]).FromString(
                damaged(data[:60], rng) + data[60:]
            )
            stream[place : place + 1] = [changed] * rng.choice([0, 1, 1, 1, 1, 2])
            yield stream


def test_the_gateways_requests():
    rows = Alignment(np.array([encode(QUERY), encode(QUERY[::-1])]))
    extras = {"profile": Profile.of_query(QUERY), "start": random_atoms(10)}
    target = Target("a", rows, chains=Chains((4,), (3, 9)), **extras)
    requests = stored_request(target, Settings(search=Search("db"), folding=Folding()))
    for stream in damaged_streams(requests, random.Random(0)):
        with suppress(InputError), InputPool(limit=2**20).allowance() as allowance:
            found = decode_target((one.input for one in stream), allowance)
            recipes.check(found, from_options(stream[0].options))


def test_the_stages_requests():
    seen = {}

    class Recording(Embedded):
        def run(self, stage, request):
            seen[stage.name] = request
            return super().run(stage, request)

    runner, small = Recording(Hardware(1)), Settings.model.SMALL
    target = Target("a", Alignment(np.array([encode(QUERY), encode(QUERY[::-1])])))
    scan(target, Settings(model=small), runner)
    recipes.predict(target, Settings(Method.EPCMAP, decoys=2), runner)
    recipes.predict(target, Settings(Method.CMAPPRO), runner)
    recipes.predict(target, Settings(model=small, folding=Folding(1)), runner)
    assert set(CODECS) - set(seen) == {"alignment", "rescoring"}
    for name, request in seen.items():
        codec = CODECS[name]
        for stream in damaged_streams(
            [*codec.encode_request(request)], random.Random(name)
        ):
            with suppress(InputError), InputPool(limit=2**24).allowance() as allowance:
                assert (
                    codec.stage.memory(
                        codec.decode_request(iter(stream), allowance.reserve)
                    )
                    >= 0
                )

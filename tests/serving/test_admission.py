from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from contactfold import progress
from contactfold.errors import BusyError, CancelledError, ContactfoldError, InputError
from contactfold.gateway.routing import Patient
from contactfold.pipeline.stages import COEVOLUTION
from contactfold.rpc import retry
from contactfold.rpc.admission import Admission
from contactfold.rpc.allowance import InputPool
from contactfold.rpc.remote import WorkerLostError


def line_up(pool, admission, order, caller, memory=1):
    """Start a call, and return once it is waiting."""
    is_waiting = Event()

    def call():
        with (
            progress.listening(lambda *_: is_waiting.set()),
            admission.admit(caller, memory),
        ):
            order.append(caller)

    pool.submit(call)
    assert is_waiting.wait(60)


def test_callers_take_turns_and_each_has_its_own_line():
    admission, order = Admission(cores=1, memory=10), []
    with ThreadPoolExecutor(3) as pool, admission.admit("proteome", 1):
        line_up(pool, admission, order, "proteome")
        line_up(pool, admission, order, "proteome")
        with pytest.raises(BusyError), admission.admit("proteome", 1):
            pass
        line_up(pool, admission, order, "single")
    assert order == ["proteome", "single", "proteome"]


def test_memory_bounds_what_runs_and_small_calls_do_not_overtake():
    admission, order = Admission(cores=4, memory=10), []
    with ThreadPoolExecutor(2) as pool, admission.admit("first", 6) as threads:
        assert threads == 4
        line_up(pool, admission, order, "large", memory=10)
        line_up(pool, admission, order, "small", memory=1)
    assert order == ["large", "small"]
    with pytest.raises(InputError, match="needs about"), admission.admit("huge", 11):
        pass


def test_a_cancelled_call_leaves_the_line():
    admission, cancelled = Admission(cores=1, memory=10), Event()
    cancelled.set()
    with admission.admit("a", 1), progress.cancelled_by(cancelled):
        for _ in range(3):
            with pytest.raises(CancelledError), admission.admit("b", 1):
                pass


def test_inputs_share_a_pool_and_give_it_back():
    pool = InputPool(capacity=10, limit=15)
    with pool.allowance() as first, pool.allowance() as second:
        first.reserve(12)
        with pytest.raises(BusyError):
            second.reserve(1)
        with pytest.raises(InputError, match="limit of 15"):
            first.reserve(4)
    assert pool.used == 0


def test_a_request_that_kills_every_worker_fails_in_the_end(monkeypatch):
    class Deadly:
        def run(self, stage, request):
            raise WorkerLostError

    monkeypatch.setattr(retry.time, "sleep", lambda _: None)
    with pytest.raises(ContactfoldError, match="8 coevolution workers died"):
        Patient(Deadly()).run(COEVOLUTION, None)

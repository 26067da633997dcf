"""Each `PendingRead` here stands for a daemon, which dies when the next is made."""

import pytest

from termkeep.store.pending_read import PendingRead

A, B, C = map(PendingRead.label, "abc")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "flight"


def recovered(path):
    pending = PendingRead(path)
    pending.forget_interrupted()
    return pending


@pytest.mark.parametrize("damaged", [None, b"", b"cut"])
def test_that_nothing_can_be_told_outlasts_daemons_that_die_as_they_start(path, damaged):
    if damaged is not None:
        path.write_bytes(damaged)
    for _ in range(300):
        starting = PendingRead(path)
        assert starting.interrupted is None
        starting.begin(A)
        starting.end()
    recovered(path)
    assert PendingRead(path).interrupted == set()


def test_who_lost_output_outlasts_daemons_that_die_as_they_start(path):
    first = recovered(path)
    first.hold(A, True)
    first.begin(B)
    for _ in range(300):
        starting = PendingRead(path)
        assert starting.interrupted == {"a", "b"}
        starting.begin(C)
        starting.hold(C, True)
        starting.end()
        starting.hold(C, False)
    recovered(path)
    assert PendingRead(path).interrupted == set()


def test_output_that_is_held_during_recovery_stays_on_record(path):
    path.write_bytes(A)
    starting = PendingRead(path)
    assert starting.interrupted == {"a"}
    starting.hold(B, True)
    starting.forget_interrupted()
    starting.hold(C, True)
    assert PendingRead(path).interrupted == {"b", "c"}

"""The keeper's wire format and restart policy."""

from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.host.keeper import wire
from termkeep.host.keeper.restart import RestartPolicy


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.dictionaries(st.text(), st.text()), st.binary())), st.integers(1, 99))
def test_frames_survive_any_split(frames, size):
    stream = b"".join(wire.encode(*frame) for frame in frames)
    decoder = wire.Decoder()
    pieces = (stream[start : start + size] for start in range(0, len(stream), size))
    assert [frame for piece in pieces for frame in decoder.feed(piece)] == frames


def test_the_frame_layout_is_what_running_keepers_speak():
    assert wire.encode({"op": "blob"}, b"\xff") == b'\0\0\0\x0e\0\0\0\x01{"op": "blob"}\xff'


def live(policy, seconds, comes_up=True):
    policy.starting(0)
    if comes_up:
        policy.came_up()
    return policy.exited(seconds)


def test_a_crash_loop_backs_off_and_a_steady_daemon_resets_it():
    policy = RestartPolicy(["daemon"])
    delays = [live(policy, 0.1) for _ in range(2000)]
    assert delays == sorted(delays)
    assert (delays[0], delays[-1], policy.failing) == (0, 0.5, False)
    assert live(policy, 60) == 0


def test_a_daemon_that_once_worked_gets_three_attempts():
    policy = RestartPolicy(["daemon"])
    live(policy, 60)
    verdicts = []
    for _ in range(3):
        live(policy, 0.1, comes_up=False)
        verdicts.append(policy.failing)
    assert verdicts == [False, False, True]

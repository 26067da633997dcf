"""`until` and `settle` on a full screen whose redraw arrives in pieces."""

import math

import pytest
from support.bench import Bench

from termkeep.core.frames import pieces_of
from termkeep.core.patterns import Pattern
from termkeep.daemon import timing
from termkeep.daemon.reply.matching import Until
from termkeep.daemon.reply.settling import Reaction

ANSWER = ["the first line", "the second line", "the third line", "END"]


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, dialect=None)
    bench.print(b"\x1b[?1049h")
    yield bench
    bench.close()


def frame(rows, announced):
    painted = "".join(f"\x1b[{number};1H{row:20}" for number, row in enumerate(rows, 1))
    return (f"\x1b[?2026h{painted}\x1b[?2026l" if announced else painted).encode()


def watch(bench, pattern):
    terminal = bench.terminal
    since, seen = terminal.log.end, pieces_of(terminal.output.screen.text())
    return Until(terminal, Pattern(pattern), lambda: [(since, terminal.log.end)], seen)


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize("silence", [0, 5])
def test_text_that_scrolls_is_no_match_wherever_the_redraw_is_cut(bench, announced, silence):
    scrolled = frame([*ANSWER[1:], "You: again"], announced)
    for cut in range(1, len(scrolled)):
        bench.print(frame(ANSWER, announced))
        until = watch(bench, "END")
        bench.clock.advance(timing.REDRAW)
        assert not until.found("")
        bench.clock.advance(silence)
        for part in scrolled[:cut], scrolled[cut:]:
            bench.print(part)
            assert not until.found(""), scrolled[:cut]
        bench.clock.advance(timing.REDRAW)
        assert not until.found("")


def test_new_text_at_the_cursor_matches_once_it_is_drawn(bench):
    until = watch(bench, "END")
    bench.print(frame(ANSWER, announced=False))
    assert not until.found("")
    assert until.due == bench.clock.now() + timing.REDRAW_PAUSE
    bench.clock.advance(timing.REDRAW_PAUSE)
    assert until.found("")


def test_new_text_that_the_redraw_has_passed_matches_at_once(bench):
    until = watch(bench, "second")
    bench.print(frame(ANSWER, announced=False))
    assert until.found("")


@pytest.mark.parametrize("announced", [True, False])
def test_a_redraw_that_never_ends_does_not_hide_a_match(bench, announced):
    until, began = watch(bench, "END"), bench.clock.now()
    limit = timing.SYNCHRONIZED_REDRAW if announced else timing.REDRAW
    bench.print(b"\x1b[?2026h" * announced)
    while not until.found(""):
        assert bench.clock.now() < began + limit + timing.REDRAW_PAUSE
        bench.clock.advance(timing.REDRAW_PAUSE / 2)
        bench.print(b"\rEND")


@pytest.mark.parametrize("announced", [True, False])
def test_an_echo_is_no_reaction_wherever_its_redraw_is_cut(bench, announced):
    terminal, echoed = bench.terminal, frame([*ANSWER[1:], "You: again"], announced)
    for cut in range(1, len(echoed)):
        bench.print(frame(ANSWER, announced))
        reaction = Reaction(terminal, list, pieces_of(terminal.output.screen.text()))
        for part in echoed[:cut], echoed[cut:]:
            bench.print(part)
            assert reaction.last_change("again") == math.inf, echoed[:cut]
        bench.clock.advance(timing.REDRAW_PAUSE)
        assert reaction.last_change("again") == math.inf, echoed[:cut]
    bench.print(frame([*ANSWER[2:], "You: again", "and an answer to that"], announced))
    answered = bench.clock.now()
    bench.clock.advance(timing.REDRAW_PAUSE)
    assert reaction.last_change("again") == answered

"""What is told of output that was cut. The example lines are model-labelled."""

import pytest

from termkeep.core.digest import error_lines, fold


@pytest.mark.parametrize(
    "line",
    [
        "main.c:3:1: error: expected ';'",
        "error[E0308]: mismatched types",
        "FAILED tests/test_a.py::test_b",
        "E   assert 1 == 2",
        "Traceback (most recent call last):",
        "ValueError: bad",
        "npm ERR! code 1",
        "--- FAIL: TestX (0.00s)",
        "thread 'main' panicked at src/main.rs:2:5",
        "not ok 3 - adds",
        "make: *** [all] Error 2",
        "sh: 1: foo: not found",
        "Tests: 10 failed, 0 errors",
    ],
)
def test_an_error_is_named_with_its_offset(line):
    data = f"fine\r\n\x1b[31m{line}\x1b[0m\r\nfine\r\n".encode()
    assert error_lines([(100, data)], 1000) == f"[at 106] {line}\n"


@pytest.mark.parametrize(
    "line",
    [
        "12 passed, 0 failed",
        "Found no errors",
        "Failures: 0, Errors: 0",
        "cc -Werror -c src/error.c",
        "Compiling thiserror v1.0",
        "test_errors.py::test_default PASSED",
    ],
)
def test_other_lines_are_not(line):
    assert error_lines([(0, line.encode())], 1000) == ""


def test_a_repeated_error_is_counted_and_hides_no_other():
    data = b"error: again\n" * 50_000 + b"fatal: once\n"
    expected = "[at 0, 50000 times] error: again\n[at 650000] fatal: once\n"
    assert error_lines([(0, data)], 1000) == expected


def test_the_budget_holds_and_a_long_line_keeps_its_error():
    data = b"".join(b"x" * 9000 + b" error %d " % n + b"y" * 9000 + b"\n" for n in range(20))
    text = error_lines([(0, data)], 500)
    assert len(text.encode()) <= 500
    assert "x error 0 y" in text


def test_runs_fold_only_where_that_is_shorter():
    assert fold("a\n" + "retry\n" * 50 + "b") == "a\nretry\n[… the same line 49 more times]\nb"
    assert fold("}\n}\n}\n\n\n\n") == "}\n}\n}\n\n\n\n"

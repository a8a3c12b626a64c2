"""Notices of long work, on a clock that the test turns."""

import pytest

from miasuite.support import progress as module
from miasuite.support.progress import progress, quiet, span, steps


@pytest.fixture
def work(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(module, "monotonic", lambda: now[0])

    def run(label, count, each, done=None, set_up=0.0, **options):
        with progress(label, count, **options) as advance:
            now[0] += set_up
            for _ in range(done or count):
                now[0] += each
                advance(1)

    return run


def test_long_work_says_so_within_seconds_and_once(work, caplog):
    work("sums", 3 * 86400, 1.0, done=300)
    assert caplog.messages == ["sums: about 3 days left, at this rate"]
    work("sums", 600, 1.0, done=3)
    assert caplog.messages[1:] == ["sums: about 10 minutes left, at this rate"]


def test_short_or_quiet_work_and_slow_compiling_say_nothing(work, caplog):
    work("sums", 50, 1.0)
    work("sums", 1000, 0.01, set_up=30)
    with quiet():
        work("sums", 600, 1.0)
    assert not caplog.messages


def test_short_parts_of_a_long_whole_give_notice(work, caplog):
    with progress("displays", 10) as advance:
        for _ in range(2):
            work("sums", 15, 1.0)
            advance(1)
    assert caplog.messages == ["displays: about 2 minutes left, at this rate"]


def test_a_step_speaks_for_the_whole_series(work, caplog):
    with steps("displays", 4):
        work("sums", 30, 1.0, done=3)
    with steps("displays", 4):
        work("sums", 7200, 1.0, done=3)
    assert caplog.messages == [
        "displays: about 2 minutes left, at this rate",
        "displays: about 8 hours left, at this rate",
    ]


def test_a_short_series_says_nothing_though_its_first_step_compiles(work, caplog):
    with steps("displays", 8) as done:
        for step in range(8):
            work("sums", 10, 0.05, set_up=0 if step else 45)
            done()
    assert not caplog.messages


def test_a_bound_is_told_as_one(work, caplog):
    work("settling", 600, 1.0, done=3, at_most=True)
    assert caplog.messages == ["settling: up to about 10 minutes left"]


def test_a_terminal_sees_the_time_left_in_the_whole_series(work, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(module._Left, "max_refresh", None)  # Rich caches by the real clock
    with steps("displays", 2):
        work("sums", 30, 1.0, done=3)
        module._job.get().bars.refresh()  # as a timer does, ten times a second
    assert "0:00:57" in capsys.readouterr().err


def test_spans():
    assert [span(s) for s in (47, 100, 7200)] == [
        "about 50 seconds",
        "about 2 minutes",
        "about 2 hours",
    ]

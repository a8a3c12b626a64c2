"""Progress bars and notices. Both go to standard error, and bars only to a terminal.

Any work with a known total also times itself, and gives notice if the whole is going to be long.
All times are in seconds, and no result depends on them.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

# Work that is long; the shortest wait worth a notice; the least and most time between two notices.
_LONG, _WORTH_SAYING, _GAPS = 60.0, 20.0, (30.0, 600.0)


def span(seconds: float) -> str:
    for unit, size, below in (("seconds", 1, 100), ("minutes", 60, 90), ("hours", 3600, 48)):
        if seconds < size * below:
            return f"about {round(seconds / size, -1 if size == 1 else 0):.0f} {unit}"
    return f"about {seconds / 86400:,.0f} days"


class Forecast:
    """The time left in a series of like steps, if those to come take as long as the others have.

    The first may have had to compile, so it speaks for the rest only while long work goes on in it.
    """

    def __init__(self, steps: int, now: float) -> None:
        self._steps, self._done, self._first_ended, self._step_began = steps, 0, now, now

    def end_step(self, now: float) -> None:
        self._first_ended = self._first_ended if self._done else now
        self._done, self._step_began = self._done + 1, now

    def left(self, now: float, within: float) -> float:
        """The time left in the series, given that left in some work `within` the current step."""
        is_short = within < _WORTH_SAYING
        if self._done == self._steps or (is_short and not self._done):
            return within
        spent, timed = self._step_began - self._first_ended, max(self._done - 1, 0)
        so_far = now - self._step_began
        step = so_far + within
        if is_short and timed:  # short work may be a small part of its step
            step = max(step, spent / timed)
        return step - so_far + (self._steps - self._done - 1) * (spent + step) / (timed + 1)


@dataclass
class Announcer:
    """Decides when the time that is left is news."""

    started: float
    _silent_until: float = 0.0
    _foretold: float = 0.0  # when the work should end, by the last notice

    def news(self, now: float, seconds: float) -> str | None:
        """The span of time to tell the user, or None."""
        if seconds < _WORTH_SAYING or now + seconds - self.started < _LONG:
            return None
        if now < self._silent_until and seconds <= 2 * (self._foretold - now) + _LONG:
            return None
        self._silent_until = now + min(max(seconds / 2, _GAPS[0]), _GAPS[1])
        self._foretold = now + seconds
        return span(seconds)


_log = logging.getLogger("miasuite").warning
_recorded: ContextVar[tuple[list[str], ...]] = ContextVar("recorded", default=())

# In seconds: the time taken to measure a pace, and the span over which a bar averages its own.
_MEASURING, _AVERAGING = 2.0, 600.0


@dataclass
class _Job:
    """What the outermost block shares with those inside it. A quiet one has no `announcer`."""

    bars: Progress
    announcer: Announcer | None
    series: list[tuple[str, TaskID, Forecast]] = field(default_factory=list)

    def foresee(self, label: str, seconds: float, how: str = "{} left, at this rate") -> None:
        """Update each series of steps from the time left in the innermost work, and announce it."""
        now = monotonic()
        for _, task, forecast in reversed(self.series):
            seconds = forecast.left(now, seconds)
            self.bars.update(task, due=now + seconds)
        if self.announcer and (span := self.announcer.news(now, seconds)):
            _log(f"{self.series[0][0] if self.series else label}: {how.format(span)}")


_job: ContextVar[_Job | None] = ContextVar("job", default=None)


def notice(text: str) -> None:
    """Tell the user something that bears on a result. Estimates of time are not such notices."""
    _log(text)
    for notices in _recorded.get():
        notices += [text] * (text not in notices)


@contextmanager
def recorded_notices() -> Iterator[list[str]]:
    """Yield a list that gains each notice which is given in the block, once."""
    notices: list[str] = []
    token = _recorded.set((*_recorded.get(), notices))
    try:
        yield notices
    finally:
        _recorded.reset(token)


def foresee(label: str, seconds: float) -> None:
    """Give notice that this much work is left, if that makes the whole long and is news."""
    with _joined() as job:
        job.foresee(label, seconds)


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the progress of the work in this block, which is one small part of a larger whole."""
    token = _job.set(_Job(Progress(disable=True), None))
    try:
        yield
    finally:
        _job.reset(token)


@contextmanager
def progress(
    label: str, total: float | None, *, at_most: bool = False
) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield the function that advances it. Bars may nest.

    With `at_most`, the work may well end short of its total.
    """
    how = "up to {} left" if at_most else "{} left, at this rate"
    with _joined() as job, _task(job.bars, label + " (at most)" * at_most, total) as task:
        # The pace is measured from the first step on, since that one may have had to compile.
        since, done, first = 0.0, 0.0, 0.0

        def advance(amount: float) -> None:
            nonlocal since, done, first
            if not job.bars.disable:
                job.bars.advance(task, amount)
            done += amount
            if not first:
                since, first = monotonic(), done
            elif total and done > first and (elapsed := monotonic() - since) >= _MEASURING:
                job.foresee(label, elapsed * max(total - done, 0) / (done - first), how)

        yield advance


@contextmanager
def steps(label: str, count: int) -> Iterator[Callable[[], None]]:
    """Show a bar for a series of like steps, and yield the function that ends one.

    The pace of the work inside the first step gives an estimate for them all.
    """
    forecast = Forecast(count, monotonic())
    with _joined() as job, _task(job.bars, label, count) as task:

        def done() -> None:
            forecast.end_step(monotonic())
            job.bars.advance(task, 1)
            job.foresee(label, 0.0)

        job.series.append((label, task, forecast))
        try:
            yield done
        finally:
            job.series.pop()


@contextmanager
def _joined() -> Iterator[_Job]:
    """The job that is running, or a new one for this block."""
    with ExitStack() as stack:
        job = _job.get()
        if job is None:
            job = _Job(_bars(), Announcer(monotonic()))
            if not job.bars.disable:
                stack.enter_context(job.bars)
            stack.callback(_job.reset, _job.set(job))
        yield job


@contextmanager
def _task(bars: Progress, label: str, total: float | None) -> Iterator[TaskID]:
    task = bars.add_task(label, total=total, due=None)
    try:
        yield task
    finally:
        bars.remove_task(task)


class _Left(TimeRemainingColumn):
    """The time until a series of steps is due to end, or else the bar's own estimate."""

    def render(self, task: Task) -> Text:
        if task.fields["due"] is None:
            return super().render(task)
        left = timedelta(seconds=max(1, round(task.fields["due"] - monotonic())))
        return Text(str(left), style="progress.remaining")


def _bars() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("left"),
        _Left(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=_AVERAGING,
        disable=not console.is_terminal,
    )

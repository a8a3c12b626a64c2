"""How long work has left, and when that is worth saying. All times are in seconds.

No result depends on anything here.
"""

from dataclasses import dataclass

# Work that is long; the shortest wait worth a notice; the least and most time between two notices.
_LONG, _WORTH_SAYING, _GAPS = 60.0, 20.0, (30.0, 600.0)


def span(seconds: float) -> str:
    for unit, size, below in (("seconds", 1, 100), ("minutes", 60, 90), ("hours", 3600, 48)):
        if seconds < size * below:
            return f"about {round(seconds / size, -1 if size == 1 else 0):.0f} {unit}"
    return f"about {seconds / 86400:,.0f} days"


class Forecast:
    """For a series of like steps: those to come take as long as the others have on average.

    The first may have had to compile, so it speaks for the rest only while long work goes on in it.
    """

    def __init__(self, steps: int, now: float) -> None:
        self._steps, self._done, self._first_ended, self._step_began = steps, 0, now, now

    def end_step(self, now: float) -> None:
        self._first_ended = self._first_ended if self._done else now
        self._done, self._step_began = self._done + 1, now

    def left(self, now: float, within: float) -> float:
        """`within` is the time left in some work inside the current step."""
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

"""How long work has left, and when that is worth saying. All times are in seconds.

No result depends on anything here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

# Work that is long, and the guess that may turn out so; the shortest wait worth a notice; and the
# least and most time between two notices.
LONG, _GUESSED_LONG, _WORTH_SAYING, _GAPS = 60.0, 45.0, 20.0, (30.0, 600.0)
# Guesses count as this much measured work, so that a first step that compiles sways them little.
_TRUST = 30.0


def span(seconds: float) -> str:
    for unit, size, below in (("seconds", 1, 100), ("minutes", 60, 90), ("hours", 3600, 48)):
        if seconds < size * below:
            return f"about {round(seconds / size, -1 if size == 1 else 0):.0f} {unit}"
    return f"about {seconds / 86400:,.0f} days"


class Forecast:
    """For a series of steps: the guesses for those to come, scaled by how the others went."""

    def __init__(self, guesses: Sequence[float] | int, now: float) -> None:
        self._trust = 0.0 if isinstance(guesses, int) else _TRUST
        self._coming = [1.0] * guesses if isinstance(guesses, int) else list(reversed(guesses))
        self.total = sum(self._coming)
        self._guessed, self._spent, self._step_began = 0.0, 0.0, now

    def end_step(self, now: float) -> float:
        """Returns that step's part of the total."""
        guess = self._coming.pop()
        self._guessed, self._spent = self._guessed + guess, self._spent + now - self._step_began
        self._step_began = now
        return guess

    def left(self, now: float, within: float) -> float:
        """`within` is the time left in some work inside the current step."""
        if not self._coming:
            return within
        guess, so_far = self._coming[-1], now - self._step_began
        spent, guessed = self._spent + self._trust, self._guessed + self._trust
        step = so_far + within
        if within < _WORTH_SAYING and guessed:  # short work may be a small part of its step
            step = max(step, guess * spent / guessed)
        later = self.total - self._guessed - guess
        return step - so_far + later * (spent + step) / (guessed + guess)


@dataclass
class Notices:
    """Each method gives the span of time to tell the user, or None if it is no news."""

    started: float
    _silent_until: float = 0.0
    _foretold: float = 0.0  # when the work should end, by the last notice
    _was_guess: bool = False

    def first_guess(self, now: float, seconds: float) -> str | None:
        is_news = seconds > _GUESSED_LONG and not self._foretold
        return self._told(now, seconds, is_guess=True) if is_news else None

    def news(self, now: float, seconds: float) -> str | None:
        if seconds < _WORTH_SAYING or now + seconds - self.started < LONG:
            return None
        expected = self._foretold - now
        is_longer = seconds > 2 * expected + LONG
        is_shorter = self._was_guess and expected > 2 * seconds + LONG
        is_news = now >= self._silent_until or is_longer or is_shorter
        return self._told(now, seconds, is_guess=False) if is_news else None

    def _told(self, now: float, seconds: float, is_guess: bool) -> str:
        self._silent_until = now + min(max(seconds / 2, _GAPS[0]), _GAPS[1])
        self._foretold, self._was_guess = now + seconds, is_guess
        return span(seconds)

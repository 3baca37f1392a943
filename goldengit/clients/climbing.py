"""The search for how many calls a system takes at once: up while that helps, down when it does not."""

from statistics import median

SLOWER = 1.4
"""Twice the calls at once are not worth it if each takes this much longer."""
QUICK = 0.005
"""Seconds. Calls like that gain nothing from threads and processes."""
FEWEST_TIMES = 5
LONGEST_REST = 64


class Climb:
    """Each size is held against the one before it alone, so a stretch of slow items misleads it only once."""

    def __init__(self, size: int, most: int) -> None:
        self.size, self.most = min(size, most), most
        self.round = 0
        """It rises with each decision. The time of a call from an earlier round says nothing of this size."""
        self.is_quick = False
        self._times: list[float] = []
        self._before: tuple[int, float] | None = None
        self._step, self._resting, self._next_rest = most, 0, 2

    def timed(self, seconds: float) -> None:
        self._times.append(seconds)
        if len(self._times) >= max(FEWEST_TIMES, self.size // 2):
            self._decide(median(self._times))

    def refused(self, taken: int) -> None:
        """The system had at most `taken` calls, and would have no more."""
        if self._step > 1:  # Once for a whole burst of refusals.
            self._rest()
        self._step = 1
        self.move(min(self.size - 1, taken))
        if self.size == 1:  # That is a limit for each minute, and no reason to stay low once it lifts.
            self._resting, self._next_rest = 0, 2

    def move(self, size: int, before: tuple[int, float] | None = None) -> None:
        self.size, self._before, self._times = max(1, min(size, self.most)), before, []
        self.round += 1

    def _decide(self, seconds: float) -> None:
        now, self.is_quick = (self.size, seconds), seconds < QUICK
        (fewer, then), (more, later) = sorted((self._before or now, now))
        if self.is_quick or (more > fewer and later > then * SLOWER):
            if self.size == 1 < more:
                self._rest()
            self.move(self.size // 2, now)
        elif self.size < more:
            self._rest()
            self.move(more)
        elif self._resting:
            self._resting -= 1
            self.move(self.size)
        elif self.size == self.most and (self._before is None or seconds > self._before[1] * SLOWER):
            self.move(self.size // 2 if self._before else self.size, now)
        elif self.size == self.most:  # Held against the time that it had at first, so that a slow rise shows.
            self.move(self.size, self._before if fewer == more else now)
        else:
            self.move(self.size + min(self._step, self.size), now)
            self._step = min(2 * self._step, self.most)

    def _rest(self) -> None:
        self._resting, self._next_rest = self._next_rest, min(2 * self._next_rest, LONGEST_REST)

"""A role whose behaviour is written top to bottom, as a generator that yields what it waits for."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

from aerial_fl.protocol.steps import Compute, Role, Send, Step, Steps


class Until(NamedTuple):
    """Pause until this holds. It is asked after every message, so it must be cheap."""

    holds: Callable[[], bool]


class Work(NamedTuple):
    """Pause while the host runs this as a job. The `yield` gives its result."""

    run: Callable[[], Any]


Result = TypeVar("Result")
Script = Generator[Send | Until | Work, Any, Result]

_NOW = Until(lambda: True)
_NEVER = Until(lambda: False)


class ScriptedRole(Role):
    def __init__(self, script: Script[None]) -> None:
        super().__init__()
        self._script = script
        self._until = _NOW

    def advance(self, result: Any = None) -> Steps:
        """Run the script as far as it can go."""
        steps: list[Step] = []
        while self._until.holds():
            try:
                step = self._script.send(result)
            except StopIteration:
                step = _NEVER
            result, self._until = None, _NOW
            if isinstance(step, Send):
                steps.append(step)
            elif isinstance(step, Work):
                steps.append(Compute(step.run, self._resume))
                self._until = _NEVER
            else:
                self._until = step
        return steps

    def _resume(self, result: Any) -> Steps:
        self._until = _NOW
        return self.advance(result)

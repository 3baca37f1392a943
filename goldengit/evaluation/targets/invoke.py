"""Loading and calling a user's function, sync or async, in whichever process it runs."""

import os
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import reduce
from importlib import import_module
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldengit.clients.retries import Failure, Transient, http_failure
from goldengit.model.errors import BadInput
from goldengit.model.parsing.json_data import one_level, plain

if TYPE_CHECKING:
    import asyncio


def is_async(function: Callable[..., Any]) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)


class Invoker:
    """Async functions share one event loop, since their clients and locks belong to one."""

    def __init__(self, root: Path, seconds: float) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._root, self._seconds, self._starting = root, seconds, threading.Lock()

    def load(self, name: str) -> Callable[[Any], Any] | Failure:
        path, _, attribute = name.rpartition(":")
        module = path.removesuffix(".py").replace("\\", "/").removeprefix("./").replace("/", ".")
        if module == "__main__":
            return Failure("a worker has another `__main__`, so pass the function itself")
        try:
            found: Any = reduce(getattr, attribute.split("."), import_module(module))
        except BaseException as error:
            return Failure(self._described(error))
        return found if callable(found) else Failure("it is not a function")

    def call(self, function: Callable[[Any], Any], request: Any, repeatable: bool) -> Any:
        """The answer as JSON data, or a `Failure`. The function's own exit is not taken for ours."""
        process = os.getpid()
        try:
            answer = function(request)
            answer = _portable(self._finish(answer) if isinstance(answer, Awaitable) else answer)
        except BaseException as error:
            answer = error
        if os.getpid() != process:  # A child that the function forked must not answer too.
            code = answer.code if isinstance(answer, SystemExit) else 1
            os._exit(code if isinstance(code, int) else int(code is not None))
        return self._failure(answer, repeatable) if isinstance(answer, BaseException) else answer

    def responds(self) -> bool:
        """False if a call hangs without awaiting, so that no other can run on the loop."""
        heard = threading.Event()
        self.loop.call_soon_threadsafe(heard.set) if self.loop else heard.set()
        return heard.wait(1)

    def new_loop(self) -> Callable[[], None]:
        """Gives the function that runs it, on the thread that calls that."""
        import asyncio

        self.loop = loop = asyncio.new_event_loop()

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop):
                asyncio.set_event_loop(loop)
                while self.loop is loop:
                    with suppress(SystemExit, KeyboardInterrupt):  # From a task that the function started.
                        loop.run_forever()

        return serve

    def stop(self) -> None:
        if loop := self.loop:
            self.loop = None
            with suppress(RuntimeError):  # It had not begun to run.
                loop.call_soon_threadsafe(loop.stop)

    def _finish(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        async def awaited() -> Any:
            try:
                # Just after the caller has given up, so that it is reported as a timeout.
                async with asyncio.timeout(self._seconds + 0.2):
                    return await awaitable
            except BaseException as error:  # Raised, an exit would stop the loop.
                return error

        with self._starting:
            if self.loop is None:
                threading.Thread(target=self.new_loop(), daemon=True).start()
        assert self.loop
        return asyncio.run_coroutine_threadsafe(awaited(), self.loop).result()

    def _failure(self, error: BaseException, repeatable: bool) -> Failure:
        if type(error) is BadInput:
            return Failure(str(error))
        # The clients of OpenAI, Anthropic, httpx and requests all carry the response.
        response = getattr(error, "response", None)
        status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
        if not isinstance(status, int):
            return Failure(self._described(error))
        failure = http_failure(
            status, self._described(error), getattr(response, "headers", None) or {}, repeatable
        )
        if isinstance(failure, Transient):  # An agent may have acted before its model turned it away.
            failure.repeatable &= repeatable
        return failure

    def _described(self, error: BaseException) -> str:
        """The exception, after the last line of the user's own code that it passed through."""
        place, ours = "", Path(__file__).parents[2]
        for frame in traceback.extract_tb(error.__traceback__):
            file = Path(frame.filename)
            if (
                file.is_relative_to(self._root)
                and "site-packages" not in file.parts
                and ours not in file.parents
            ):
                place = f"{file.relative_to(self._root).as_posix()}:{frame.lineno}: "
        return place + "".join(traceback.format_exception_only(error)).strip()


def _portable(answer: Any) -> Any:
    """What stands beside `output` may be anything, and is a fault only if the grader asks for it."""
    if isinstance(answer, BaseException):
        return answer
    whole = one_level(answer)
    if not (isinstance(whole, Mapping) and "output" in whole):
        return plain(whole)
    return {str(key): _or_fault(value) for key, value in whole.items()}


def _or_fault(value: Any, is_entry: bool = False) -> Any:
    try:
        return plain(value)
    except Exception as error:
        if isinstance(value, list | tuple) and not is_entry:
            return [_or_fault(entry, is_entry=True) for entry in value]
        if isinstance(value, Mapping) and not is_entry:
            return {str(key): _or_fault(entry, is_entry=True) for key, entry in value.items()}
        return repr(value) if isinstance(value, BaseException) else BadInput(str(error))

"""Judges one long trace on two cores, with the result of one.

Both processes follow the trace from its start, since a verdict depends on all that came before.
This one judges up to a point and stops. Its child skims up to that point, and judges the rest.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Final, NoReturn

from mcp_trace.engine.judge import Judge
from mcp_trace.engine.tally import Tally
from mcp_trace.report.judgement import Judgement
from mcp_trace.trace.events import Event

CAN_FORK: Final = sys.platform == "linux"
_FIRST_SHARE: Final = 0.645
"""Skimming takes half as long as judging, so at this share the two finish together."""

ReadTelling = Callable[..., Iterable[Event]]
"""Reads the trace, given the `on_read` and `is_screened` of `read_events`."""


class _HandOver(BaseException):
    """Leaves the reader from inside, past its handlers."""


def judge_in_halves(
    new_judge: Callable[[], Judge],
    read: ReadTelling,
    size: int,
    on_read: Callable[[int], None],
    while_waiting: Callable[[], object],
) -> Judgement | None:
    """None if the halves could not be had or joined, and the trace must be judged in one go."""
    point = int(size * _FIRST_SHARE)
    receiving, sending = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        _judge_the_rest(new_judge(), read, point, sending)
    os.close(sending)
    with open(receiving, "rb") as pipe:
        if child < 0:
            return None
        first = new_judge()
        try:
            # It returns only if the file has a fault before the point; then nothing else counts.
            return first.judge(lambda: read(on_read=_at(point, _stop, on_read)))
        except _HandOver:
            first.dispatcher.count_passes()
            while_waiting()
            sent = pipe.read()
        finally:
            with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    if not sent:
        return None
    rest: tuple[Judgement, Tally] = pickle.loads(sent)
    return first.tally.added_to(rest[0]) if first.tally.continue_with(rest[1]) else None


def _judge_the_rest(judge: Judge, read: ReadTelling, point: int, pipe: int) -> NoReturn:
    try:
        judge.dispatcher.skim(True)
        on_read = _at(point, lambda: judge.dispatcher.skim(False), lambda size: None)
        events = read(on_read=on_read, is_screened=lambda: judge.dispatcher.is_skimming)
        message = pickle.dumps((judge.follow(lambda: events), judge.tally))
        with open(pipe, "wb") as file:
            file.write(message)
    finally:
        os._exit(0)  # whatever went wrong will go wrong again, and be told, in the parent


def _at(point: int, act: Callable[[], None], tell: Callable[[int], None]) -> Callable[[int], None]:
    done = 0

    def on_read(size: int) -> None:
        nonlocal done
        tell(size)
        done += size
        if done - size <= point < done:
            act()

    return on_read


def _stop() -> NoReturn:
    raise _HandOver

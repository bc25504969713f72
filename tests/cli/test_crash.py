import weakref

from mcp_trace.errors import crash_traceback


class Trace:
    pass


def test_what_a_crashed_run_had_read_is_freed_so_that_the_crash_can_be_reported():
    held = weakref.WeakSet()

    def judge():
        trace = Trace()
        trace.itself = trace
        held.add(trace)
        raise MemoryError

    def run():
        try:
            judge()
        except MemoryError as error:
            raise KeyError from error

    try:
        run()
    except KeyError:
        assert len(held) == 1
        assert "in judge" in crash_traceback()
        assert len(held) == 0

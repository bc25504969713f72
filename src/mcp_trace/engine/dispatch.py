"""Runs the checks that listen to each subject."""

from collections.abc import Callable
from typing import Any, Final

from mcp_trace.checks.registry import Check, TraceMemo
from mcp_trace.checks.verdicts import OK, Problem
from mcp_trace.engine.plan import Duty, plan_for
from mcp_trace.engine.tally import Tally
from mcp_trace.session.context import Context, Observer, Topic
from mcp_trace.session.subjects import Subject

_MOST_ROUTES: Final = 4096


class Route:
    """The checks for one topic in one context, and how often each has passed."""

    def __init__(self, duties: list[Duty], recorders: list[Check]) -> None:
        self.duties = duties
        self.passes = [0] * len(duties)
        self.steps = list(enumerate(_bind(c) for c in (*(d.check for d in duties), *recorders)))
        self.names = [*(d.check.name for d in duties), *(r.name for r in recorders)]


class Dispatcher:
    def __init__(self, tally: Tally, advice_for: frozenset[str]) -> None:
        self._tally = tally
        self._advice_for = advice_for
        self._routes: dict[Context, dict[Topic, Route]] = {}

    def observer_for(self, context: Context) -> Observer:
        routes = self._routes.setdefault(context, {})
        plan = plan_for(context, self._advice_for)
        tally = self._tally

        def observe(subject: Subject, topic: Topic) -> None:
            route = routes.get(topic)
            if route is None:
                if len(routes) >= _MOST_ROUTES:
                    self._flush(routes)
                route = routes[topic] = Route(plan.duties(topic), plan.recorders(topic))
            problems: list[tuple[Duty, Problem]] = []
            for index, run in route.steps:
                try:
                    answer = run(subject)
                    if answer is None:
                        continue
                    for verdict in (answer,) if answer is OK or type(answer) is Problem else answer:
                        if verdict is OK:
                            route.passes[index] += 1
                        elif verdict is not None:
                            problems.append((route.duties[index], verdict))
                except Exception as error:
                    tally.crashed(route.names[index], subject, error)
            if problems:
                tally.broken(subject, problems)

        return observe

    def finish(self) -> None:
        for routes in self._routes.values():
            self._flush(routes)

    def _flush(self, routes: dict[Topic, Route]) -> None:
        for route in routes.values():
            for duty, passes in zip(route.duties, route.passes, strict=True):
                self._tally.count(duty, examined=passes)
        routes.clear()


def _bind(check: Check) -> Callable[[Subject], Any]:
    if not check.memos:
        return check.run

    def run(subject: Subject) -> Any:
        session = subject.session
        memos = (
            (session.trace_memos if issubclass(kind, TraceMemo) else session.memos)[kind]
            for kind in check.memos
        )
        return check.run(subject, *memos)

    return run

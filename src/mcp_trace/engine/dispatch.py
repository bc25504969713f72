"""Finds the route for each topic."""

from collections.abc import Callable
from typing import Final

from mcp_trace.engine.plan import Plan, plan_for
from mcp_trace.engine.route import Route
from mcp_trace.engine.tally import Tally
from mcp_trace.session.context import Context, Topic
from mcp_trace.session.subjects import Subject

_MOST_TOPICS: Final = 4096


class Routes(dict[Topic, Callable[[Subject], None]]):
    """The routes of one context, made as their topics come up. Topics alike share one."""

    def __init__(self, plan: Plan, tally: Tally) -> None:
        self._plan = plan
        self._tally = tally
        self.made: dict[int, Route] = {}

    def __missing__(self, topic: Topic) -> Callable[[Subject], None]:
        if len(self) >= _MOST_TOPICS:
            self.clear()
        steps = self._plan.steps(topic)
        if id(steps) not in self.made:
            self.made[id(steps)] = Route(steps.duties, steps.recorders, self._tally)
        run = self[topic] = self.made[id(steps)].run
        return run


class Dispatcher:
    def __init__(self, tally: Tally, advice_for: frozenset[str]) -> None:
        self._tally = tally
        self._advice_for = advice_for
        self._routes: dict[Context, Routes] = {}

    def observers_for(self, context: Context) -> Routes:
        if context not in self._routes:
            self._routes[context] = Routes(plan_for(context, self._advice_for), self._tally)
        return self._routes[context]

    def finish(self) -> None:
        for routes in self._routes.values():
            for route in routes.made.values():
                route.count_passes()

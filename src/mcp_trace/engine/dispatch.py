"""Finds the route for each topic."""

from collections.abc import Callable
from typing import Final

from mcp_trace.engine.plan import Plan, Steps, plan_for
from mcp_trace.engine.route import Route
from mcp_trace.engine.tally import NoTally, Tally
from mcp_trace.session.context import Context, Topic
from mcp_trace.session.subjects import Subject

_MOST_TOPICS: Final = 4096


class Routes(dict[Topic, Callable[[Subject], None]]):
    """The routes of one context, found as their topics come up."""

    def __init__(self, plan: Plan, route_for: Callable[[Steps], Route]) -> None:
        self._plan = plan
        self._route_for = route_for

    def __missing__(self, topic: Topic) -> Callable[[Subject], None]:
        if len(self) >= _MOST_TOPICS:
            self.clear()
        run = self[topic] = self._route_for(self._plan.steps(topic)).run
        return run


class Dispatcher:
    def __init__(self, tally: Tally, advice_for: frozenset[str]) -> None:
        self._tally = tally
        self._advice_for = advice_for
        self._routes: dict[Context, Routes] = {}
        self._made: dict[int, Route] = {}
        self.is_skimming = False

    def observers_for(self, context: Context) -> Routes:
        if context not in self._routes:
            self._routes[context] = Routes(plan_for(context, self._advice_for), self._route_for)
        return self._routes[context]

    def skim(self, is_skimming: bool) -> None:
        """While skimming, memos are kept up and nothing is judged: another process does that."""
        self.is_skimming = is_skimming
        self._made.clear()
        for routes in self._routes.values():
            routes.clear()

    def count_passes(self) -> None:
        for route in self._made.values():
            route.count_passes()

    def _route_for(self, steps: Steps) -> Route:
        if id(steps) not in self._made:
            duties, tally = steps.duties, self._tally
            if self.is_skimming:
                duties, tally = [duty for duty in duties if duty.check.writes], NoTally()
            self._made[id(steps)] = Route(duties, steps.recorders, tally)
        return self._made[id(steps)]

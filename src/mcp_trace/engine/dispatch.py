"""Finds the route for each topic."""

from collections.abc import Callable
from functools import partial
from typing import Final

from mcp_trace.checks.registry import Check
from mcp_trace.engine.plan import Plan, plan_for
from mcp_trace.engine.route import Route
from mcp_trace.engine.tally import NoTally, Tally
from mcp_trace.session.context import Context, Topic
from mcp_trace.session.subjects import Subject

_MOST_TOPICS: Final = 4096


class Routes(dict[Topic, Callable[[Subject], None]]):
    """The routes of one context, found as their topics come up."""

    def __init__(self, route_for: Callable[[Topic], Route]) -> None:
        self._route_for = route_for

    def __missing__(self, topic: Topic) -> Callable[[Subject], None]:
        if len(self) >= _MOST_TOPICS:
            self.clear()
        run = self[topic] = self._route_for(topic).run
        return run


class Dispatcher:
    def __init__(self, tally: Tally, advice_for: frozenset[str]) -> None:
        self._tally = tally
        self._advice_for = advice_for
        self._routes: dict[Context, Routes] = {}
        self._made: dict[tuple[int, int], Route] = {}
        self.is_skimming = False

    def observers_for(self, context: Context) -> Routes:
        if context not in self._routes:
            plan = plan_for(context, self._advice_for)
            self._routes[context] = Routes(partial(self._route_for, plan))
        return self._routes[context]

    def skim(self, is_skimming: bool) -> None:
        """While skimming, memos are kept up and nothing is judged: another process does that."""
        self.is_skimming = is_skimming
        self._made.clear()
        self._forget_topics()

    def count_passes(self) -> None:
        for route in self._made.values():
            route.count_passes()

    def _route_for(self, plan: Plan, topic: Topic) -> Route:
        steps = plan.steps(topic)
        duties = [duty for duty in steps.duties if self._is_due(duty.check)]
        recorders = list(filter(self._is_due, steps.recorders))
        key = id(steps), len(duties) + len(recorders)  # checks only ever join a route
        if key not in self._made:
            tally = NoTally() if self.is_skimming else self._tally
            self._made[key] = Route(duties, recorders, tally)
        return self._made[key]

    def _is_due(self, check: Check) -> bool:
        return not self.is_skimming or bool(check.memos)

    def _forget_topics(self) -> None:
        for routes in self._routes.values():
            routes.clear()

"""Finds the route for each topic."""

from collections.abc import Callable
from functools import partial
from typing import Final

from mcp_trace.engine.plan import Listening, Plan, plan_for
from mcp_trace.engine.route import Route
from mcp_trace.engine.tally import Tally
from mcp_trace.session.context import Context, Topic
from mcp_trace.session.subjects import Subject

_MOST_TOPICS: Final = 4096
"""A topic holds names from the trace, so there may be any number of them."""


class Observers(dict[Topic, Callable[[Subject], None]]):
    """The function that takes the subjects of each topic, found when the topic first comes up."""

    def __init__(self, route_for: Callable[[Topic], Route]) -> None:
        self._route_for = route_for

    def __missing__(self, topic: Topic) -> Callable[[Subject], None]:
        if len(self) >= _MOST_TOPICS:
            self.clear()
        run = self[topic] = self._route_for(topic).run
        return run


class Dispatcher:
    """Holds the routes of one trace."""

    def __init__(self, tally: Tally, advice_for: frozenset[str]) -> None:
        self._tally = tally
        self._advice_for = advice_for
        self._observers: dict[Context, Observers] = {}
        self._routes: dict[Listening, Route] = {}

    def observers_for(self, context: Context) -> Observers:
        if context not in self._observers:
            plan = plan_for(context, self._advice_for)
            self._observers[context] = Observers(partial(self._route_for, plan))
        return self._observers[context]

    def count_passes(self) -> None:
        for route in self._routes.values():
            route.count_passes()

    def _route_for(self, plan: Plan, topic: Topic) -> Route:
        listening = plan.listening_to(topic)
        if listening not in self._routes:
            self._routes[listening] = Route(listening, self._tally)
        return self._routes[listening]

"""What an extension adds to a session: notes, traffic that the core must allow, and no cost."""

import pytest

from mcp_trace.engine.plan import plan_for
from mcp_trace.protocol.extensions import APPS, SKILLS, TASKS
from mcp_trace.protocol.extensions.apps import VIEW_TYPE
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.render import render
from mcp_trace.session.context import Context, Evidence
from mcp_trace.session.subjects import Result
from tests.clauses import cases_extension_apps as apps
from tests.clauses import cases_extension_skills as skills
from tests.clauses import cases_extension_tasks as tasks
from tests.traces import Trace, faults, judge

OTHER = "com.example/weather"
STATELESS = "2026-07-28"
both_transports = pytest.mark.parametrize("http", [False, True])


def declaring(revision, party, name):
    capabilities = {"client": {}, "server": {}} | {party: {"extensions": {name: {}}}}
    return judge(Trace(revision).open(**capabilities))


@pytest.mark.parametrize("revision", ["2025-11-25", STATELESS])
@pytest.mark.parametrize("party", ["client", "server"])
def test_an_unknown_extension_gets_a_note(revision, party):
    (note,) = declaring(revision, party, OTHER).traces[0].notes
    assert note == f'The extension "{OTHER}" was declared, but is not judged.'


def test_a_known_extension_gets_a_note_only_on_a_revision_without_its_clauses():
    assert declaring(STATELESS, "server", TASKS).traces[0].notes == []
    (note,) = declaring("2025-11-25", "server", SKILLS).traces[0].notes
    assert note.endswith("is not judged on 2025-11-25.")


@pytest.mark.parametrize("name", ["text", "json", "markdown", "sarif", "junit", "html"])
def test_the_note_is_in_each_report(name):
    assert OTHER in render(declaring(STATELESS, "server", OTHER), name)


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("method", ["tools/list", "tools/call", "resources/read"])
def test_nothing_of_an_extension_runs_until_one_is_declared(revision, method):
    def modules(*extensions):
        context = Context(revision, "stdio", ~Evidence.NONE, extensions=frozenset(extensions))
        listening = plan_for(context, frozenset()).listening_to(
            (Result, "server", method, "content")
        )
        functions = [bound.check for bound in listening.checks] + listening.writers
        return {function.run.__module__ for function in functions}

    assert "mcp_trace.checks.extensions.apps" in modules(APPS)
    words = ("extension", "skills", "views")
    assert [name for name in modules() if any(word in name for word in words)] == []


@both_transports
def test_the_core_allows_pages_and_metadata_of_skills(http):
    t = skills.listed(Trace(STATELESS, http), skills.skill(), nextCursor="2")
    t.call("skills/list", {"cursor": "2"}, {"skills": []} | skills.CACHED)
    t.call("resources/list", None, {"resources": []})
    skills.read(t, _meta={"io.modelcontextprotocol.skills/license": "MIT"})
    t.call(skills.DIRECTORY, {"uri": skills.ROOT}, {"resources": [], "nextCursor": "2"})
    t.call(skills.DIRECTORY, {"uri": skills.ROOT, "cursor": "2"}, {"resources": []})
    assert faults(judge(t)) == []


@both_transports
def test_the_core_allows_a_subscribed_task_that_asks_for_input(http):
    t, header = tasks.started(Trace(STATELESS, http)), {"mcp-name": tasks.ID}
    asked = {"bed": {"method": "roots/list"}}
    t.client_capabilities = tasks.DECLARED | {"roots": {}}
    tasks.ask(t, headers=header).result(tasks.task("input_required", inputRequests=asked))
    tasks.ask(
        t, "tasks/update", {"inputResponses": {"bed": {"roots": []}}}, headers=header
    ).result()
    done = tasks.task("completed", result=tasks.DONE)
    tasks.listen(t).server_notify("notifications/tasks", done | tasks.TAG)
    assert faults(judge(t)) == []


@both_transports
def test_the_core_allows_other_tools_for_a_host_of_apps(http):
    t = Trace(STATELESS, http).open(apps.SERVER, {})
    t.call("tools/list", None, {"tools": []})
    t.client_capabilities = {"extensions": {APPS: {"mimeTypes": [VIEW_TYPE]}}}
    meta = {"ui": {"resourceUri": apps.URI}, "ui/resourceUri": apps.URI}
    tool = {"name": "map", "inputSchema": {"type": "object"}, "_meta": meta}
    apps.read(t.call("tools/list", None, {"tools": [tool]}))
    assert faults(judge(t)) == []

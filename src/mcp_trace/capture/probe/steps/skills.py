"""The skills of a server that declares the skills extension. They are read, and never run."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.capture.probe.constants import UNKNOWN_NAME
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.content import read_resource
from mcp_trace.protocol.extensions import SKILLS
from mcp_trace.protocol.extensions.skills import GET, LIST, MAIN_FILE, READ_DIRECTORY, root_of
from mcp_trace.protocol.json_values import Json, member, objects

_MAX_PAGES: Final = 10
_MAX_FILES: Final = 5


def offers_skills(probe: RevisionProbe) -> bool:
    return probe.client.stateless and probe.declares("extensions", SKILLS)


async def list_skills(probe: RevisionProbe) -> None:
    """Each skill is kept with its name at the top, where `--skip` looks for it."""
    found = probe.lists[LIST] = []
    params: Json | None = None
    for _ in range(_MAX_PAGES):
        page = (await probe.client.request(LIST, params)).result
        for skill in objects(member(page, "skills"), having="uri"):
            found.append(skill | {"name": member(skill, "frontmatter", "name")})
        cursor = member(page, "nextCursor")
        if not isinstance(cursor, str) or params == {"cursor": cursor}:
            return
        params = {"cursor": cursor}
    probe.facts.note(f"Only the first {_MAX_PAGES} pages of {LIST} were read.")


def skill_steps(probe: RevisionProbe) -> Iterator[Step]:
    sample = probe.sample(LIST)
    for skill in sample:
        yield Step(f"the skill {skill['uri']}", _read_skill, (skill,))
    yield Step("an unknown skill", _ask_for_what_is_not_there, ([s["uri"] for s in sample[:1]],))


async def _read_skill(probe: RevisionProbe, skill: Json) -> None:
    """The entry is fetched again after the files, to show that the skill did not change."""
    uri = skill["uri"]
    files = [file["uri"] for file in objects(skill.get("resources"), having="uri")]
    for file in list(dict.fromkeys([uri, *files]))[:_MAX_FILES]:
        await read_resource(probe, file)
    if uri.endswith(MAIN_FILE):
        if probe.declares("extensions", SKILLS, "directoryRead"):
            await probe.client.request(READ_DIRECTORY, {"uri": root_of(uri)})
        await probe.client.request(GET, {"uri": uri})


async def _ask_for_what_is_not_there(probe: RevisionProbe, files: list[str]) -> None:
    unknown = f"skill://{UNKNOWN_NAME}"
    await probe.client.request(GET, {"uri": unknown + MAIN_FILE}, deliberate=True)
    if probe.declares("extensions", SKILLS, "directoryRead"):
        for uri in (unknown, *files):
            await probe.client.request(READ_DIRECTORY, {"uri": uri}, deliberate=True)

"""The skills that a server has described."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.protocol.extensions.skills import FILE, GET, LIST, root_of
from mcp_trace.protocol.json_values import Json, as_list, as_object, member
from mcp_trace.protocol.names import list_changed
from mcp_trace.protocol.wire.shapes import Path
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import SERVER, Message, Result

ENTRIES: Final = result(LIST, GET, by=SERVER)
_MOST_SKILLS: Final = 1000


class File(NamedTuple):
    digest: str
    size: int


class Skill(NamedTuple):
    """A skill as one entry described it."""

    uri: str
    frontmatter: Json
    files: dict[str, File]
    """Empty for a skill that is generated."""
    source: Result


class Skills(Memo):
    def __init__(self) -> None:
        self.by_uri: Recent[str, Skill] = Recent(_MOST_SKILLS)
        self.by_file: Recent[str, Skill] = Recent()
        self.listing_seq = -1
        """The latest page of `skills/list`."""
        self.change_seq = -1
        """The latest message that announced a change, or that may have caused one."""

    def with_directory(self, uri: str) -> Skill | None:
        """A skill that has this directory as its root, or has a file in it."""
        inside = (s for file, s in self.by_file.items() if file.startswith(f"{uri}/"))
        found = (s for s in inside if f"{uri}/".startswith(f"{root_of(s.uri)}/"))
        return next(found, None)


def entries_in(answer: Result) -> Iterator[tuple[Path, Json]]:
    """The entries that have a URI, each with its path in the message."""
    found: list[tuple[Path, object]] = [(("result", "skill"), answer.result.get("skill"))]
    for index, entry in enumerate(as_list(answer.result.get("skills"))):
        found.append((("result", "skills", index), entry))
    return ((path, as_object(entry)) for path, entry in found if type(member(entry, "uri")) is str)


@remember(on=ENTRIES)
def note_skills(answer: Result, skills: Skills) -> None:
    if "skills" in answer.result:
        skills.listing_seq = answer.seq
    for _, entry in entries_in(answer):
        listed = filter(FILE.accepts, as_list(entry.get("resources")))
        files = {file["uri"]: File(file["digest"], file["size"]) for file in listed}
        skill = Skill(entry["uri"], as_object(entry.get("frontmatter")), files, answer)
        earlier = skills.by_uri.get(skill.uri)
        for uri in earlier.files if earlier else ():
            skills.by_file.pop(uri, None)
        skills.by_uri.put(skill.uri, skill)
        for uri in files:
            skills.by_file.put(uri, skill)


@remember(
    on=[
        notification(list_changed("resources"), "notifications/resources/updated", by=SERVER),
        result("tools/call", by=SERVER),
    ]
)
def note_possible_change(sent: Message, skills: Skills) -> None:
    skills.change_seq = sent.seq

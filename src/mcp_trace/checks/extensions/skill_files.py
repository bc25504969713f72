"""What a server serves agrees with the entries that it gave for its skills.

A skill may change after its entry was given. So an answer that contradicts an entry is held back
until the session ends, when a later entry may have confirmed the earlier one or replaced it.
"""

import hashlib
from collections.abc import Iterator
from typing import Final, NamedTuple

from msgspec.structs import replace

from mcp_trace.checks.extensions.common import bytes_of, have_other_callers
from mcp_trace.checks.extensions.frontmatter import first_difference, read_frontmatter, split_off
from mcp_trace.checks.extensions.skill_methods import reads_directories, says_missing, uri_asked_for
from mcp_trace.checks.refusals import is_refused_otherwise
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, pointer, quote
from mcp_trace.protocol.extensions.skills import GET, READ_DIRECTORY
from mcp_trace.protocol.json_values import Json, as_list, as_object, is_number, member
from mcp_trace.protocol.names import INVALID_PARAMS
from mcp_trace.secrets import MASK
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import least_seconds_between
from mcp_trace.session.listeners import response, result, session_end
from mcp_trace.session.memos import Memo
from mcp_trace.session.state.skills import Skill, Skills
from mcp_trace.session.subjects import SERVER, Error, Response, Result, SessionEnd

_READS: Final = result("resources/read", by=SERVER)
_END: Final = session_end(of=SERVER)
_MOST_HELD: Final = 100


class _Contradiction(NamedTuple):
    problem: Problem
    skill: Skill
    seq: int
    was_current: bool
    """The entry's `ttlMs` had not run out, and nothing had hinted at a change."""


class Contradictions(Memo):
    def __init__(self) -> None:
        self._held: list[_Contradiction] = []

    def hold(self, problem: Problem, answer: Response, skill: Skill, skills: Skills) -> None:
        source = skill.source
        if have_other_callers(answer, source):
            return
        ttl = source.result.get("ttlMs", 0)
        age = 1000 * least_seconds_between(source.event.ts, answer.event.ts)
        was_current = is_number(ttl) and age < ttl and skills.change_seq < source.seq
        if len(self._held) < _MOST_HELD:
            problem = replace(problem, on=answer, see=source)
            self._held.append(_Contradiction(problem, skill, answer.seq, was_current))

    def verdicts(self, skills: Skills) -> Verdicts:
        for problem, skill, seq, was_current in self._held:
            latest = skills.by_uri.get(skill.uri, skill)
            if latest.source.seq > seq:
                yield problem if latest.files == skill.files else None
            elif was_current and skills.change_seq < seq and skills.listing_seq < seq:
                yield problem
            else:
                text = f"{problem.message} The skill may have changed in between."
                yield replace(problem, message=text, notice=True)


class WrongContents(Contradictions):
    """The files whose bytes differ from their entry."""


class Refusals(Contradictions):
    """The skills, files and directories that were described, and then not served."""


def _contents(answer: Result) -> Iterator[tuple[str, str, bytes]]:
    """The pointer, URI and bytes of each item that the recorder left as it was."""
    for index, item in enumerate(as_list(answer.result.get("contents"))):
        uri, data = member(item, "uri"), bytes_of(as_object(item))
        if type(uri) is str and data is not None and MASK.encode() not in data:
            yield pointer("result", "contents", index), uri, data


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@check(on=[_READS, _END], needs=Evidence.ORDER)
def skill_file_fits_its_entry(
    subject: Result | SessionEnd, skills: Skills, wrong: WrongContents
) -> Verdicts:
    if isinstance(subject, SessionEnd):
        yield from wrong.verdicts(skills)
        return
    for at, uri, data in _contents(subject):
        if (skill := skills.by_file.get(uri)) is None:
            continue
        digest, size = skill.files[uri]
        if _digest(data) != digest:
            text = f"The content of {quote(uri)} does not have the digest that its skill lists."
            wrong.hold(Problem(text, at, named("resource", uri, "digest")), subject, skill, skills)
        elif len(data) != size:
            text = (
                f"{quote(uri)} has {len(data)} bytes, but its skill lists the size {quote(size)}."
            )
            yield Problem(text, at, named("resource", uri, "size"), see=skill.source)
        else:
            yield OK


@check(on=[response(GET, READ_DIRECTORY, "resources/read", by=SERVER), _END], needs=Evidence.ORDER)
def described_skill_is_served(
    subject: Response | SessionEnd, skills: Skills, refusals: Refusals
) -> Verdicts:
    if isinstance(subject, SessionEnd):
        yield from refusals.verdicts(skills)
        return
    call, uri = subject.request, uri_asked_for(subject)
    if call is None or uri is None or is_refused_otherwise(subject):
        return
    if call.method == READ_DIRECTORY:
        skill = skills.with_directory(uri) if reads_directories(call.session) else None
    else:
        skill = skills.by_uri.get(uri) or (None if call.method == GET else skills.by_file.get(uri))
    if skill is None or call.client_capabilities is None or "cursor" in call.params:
        return
    if not isinstance(subject, Error):
        yield OK
    elif subject.code == INVALID_PARAMS or says_missing(subject):
        text = f"The server described {quote(uri)} in a skill, but refused {call.method} for it."
        refusals.hold(
            Problem(text, "/error", named("resource", uri, call.method)), subject, skill, skills
        )


@check(on=_READS)
def skill_file_begins_with_frontmatter(answer: Result, skills: Skills) -> Verdicts:
    for at, uri, data in _contents(answer):
        if uri in skills.by_uri:
            text = f"{quote(uri)} does not begin with frontmatter between two `---` lines."
            yield Problem(text, at, named("resource", uri)) if split_off(data) is None else OK


@check(on=_READS)
def entry_repeats_the_frontmatter(answer: Result, skills: Skills) -> Verdicts:
    for at, uri, data in _contents(answer):
        skill = skills.by_uri.get(uri)
        written = read_frontmatter(data) if skill and skill.frontmatter else None
        if skill is None or written is None:
            continue
        field = first_difference(written, skill.frontmatter)
        if field is None:
            yield OK
        # Only the digest shows that the entry describes this very text.
        elif uri in skill.files and skill.files[uri].digest == _digest(data):
            text = f"The frontmatter of {quote(uri)} and its entry differ in {quote(field)}."
            yield Problem(text, at, named("resource", uri), see=skill.source)


@check(on=[_READS, result("resources/list", by=SERVER)])
def skill_resource_is_described_as_one(answer: Result, skills: Skills) -> Verdicts:
    holder = "contents" if "contents" in answer.result else "resources"
    for index, item in enumerate(as_list(answer.result.get(holder))):
        uri = member(item, "uri")
        if type(uri) is not str or uri not in skills.by_uri:
            continue
        owed: Json = {"mimeType": "text/markdown"}
        if holder == "resources":
            owed |= {f: skills.by_uri[uri].frontmatter.get(f) for f in ("name", "description")}
        seen = item | {"mimeType": str(item.get("mimeType")).partition(";")[0].strip().lower()}
        for field, value in owed.items():
            if str(seen.get(field)).split() == str(value).split():
                yield OK
            elif type(value) is str:
                text = f"The `{field}` of {quote(uri)} is not {quote(value)}."
                at = pointer("result", holder, index, field)
                yield Problem(text, at, named("resource", uri, field))

"""Look for the needles of many queries in one pass over each file's bytes."""

from collections import defaultdict
from collections.abc import Collection

from mcp_trace.locate.files import File
from mcp_trace.locate.needles import Matcher, matcher

Clue = bool | str
Hits = dict[File, set[Clue]]

_NOUNS = ("tool", "prompt", "resource")
_TOPICS = {
    "tool": (
        *(lead + "tool" for lead in " \t\n._-@[({:/\"'"),  # but not functools
        *("Tool", "TOOL", "tools:", "nputSchema", "input_schema"),
    ),
    "prompt": ("prompt", "Prompt", "PROMPT"),
    "resource": ("resource", "Resource", "RESOURCE", "riTemplate", "imeType"),
    "annotations": ("@Tool", "@McpTool", "@Prompt", "@McpPrompt", "McpServerT", "McpServerP"),
    "stdout": ("stdout", "os.Stdout", "structlog", "RichHandler"),
    "wire": ('"jsonrpc"',),
}


class Query:
    def scope(self) -> tuple[str, str]:
        """The language and the topic of the files to look in; empty for any."""
        return "", ""

    def needles(self, language: str) -> list[str]:
        raise NotImplementedError

    def clue(self, file: File, data: bytes, start: int, end: int) -> Clue:
        """Whether a needle's match is worth a closer look."""
        raise NotImplementedError


class Scan:
    """`hits` has, for each query, the files given to `read` that had a clue."""

    def __init__(self, queries: Collection[Query], *, learns_topics: bool = False) -> None:
        self.hits: dict[Query, Hits] = {query: {} for query in queries}
        self._scopes = {query.scope() for query in queries}
        self._learns_topics = learns_topics
        self._automata: dict[str, tuple[Matcher, list[list[Query]], list[str]]] = {}

    def wants(self, file: File) -> bool:
        return self._learns_topics or any(_within(file, scope) for scope in self._scopes)

    def read(self, file: File, data: bytes) -> None:
        if file.language not in self._automata:
            self._automata[file.language] = self._automaton(file.language)
        automaton, askers, topics = self._automata[file.language]
        # C# derives a name from its method's, so letter case is no guide there.
        haystack = data.lower() if file.language == "csharp" else data
        matches = automaton(haystack)
        if self._learns_topics:
            path = file.path.lower()
            in_path = [noun for noun in _NOUNS if noun in path]
            file.topics = frozenset([topics[match[0]] for match in matches] + in_path)
        for needle, start, end in matches:
            for query in askers[needle]:
                hits = self.hits[query]
                if True in hits.get(file, ()) or not _within(file, query.scope()):
                    continue
                if clue := query.clue(file, data, start, end):
                    hits.setdefault(file, set()).add(clue)

    def _automaton(self, language: str) -> tuple[Matcher, list[list[Query]], list[str]]:
        def encoded(needle: str) -> bytes:
            data = needle.encode(errors="replace")
            return data.lower() if language == "csharp" else data

        askers: dict[bytes, list[Query]] = defaultdict(list)
        for query in self.hits:
            for needle in set(map(encoded, query.needles(language))) - {b""}:
                askers[needle].append(query)
        topics = {
            encoded(needle): topic
            for topic, needles in _TOPICS.items()
            for needle in needles
            if self._learns_topics
        }
        needles = list(askers.keys() | topics.keys())
        return (
            matcher(needles),
            [askers[needle] for needle in needles],
            [topics.get(needle, "") for needle in needles],
        )


def _within(file: File, scope: tuple[str, str]) -> bool:
    language, topic = scope
    return language in ("", file.language) and (not topic or topic in file.topics)

"""Looks for the terms of many queries in one pass over each file's bytes."""

from collections import defaultdict
from collections.abc import Collection

from mcp_trace.locate.files import File
from mcp_trace.locate.multi_search import Matcher, matcher

Relevance = bool | str
"""Whether a match makes its file worth parsing. A string is the name of a constant or function:
the file is then worth parsing only if some definition uses that name."""
Hits = dict[File, set[Relevance]]

_NOUNS = ("tool", "prompt", "resource")
# A file has a topic if it holds one of these terms. "wire" marks recorded JSON-RPC traffic.
_TOPICS = {
    "tool": (
        *(prefix + "tool" for prefix in " \t\n._-@[({:/\"'"),  # but not functools
        *("Tool", "TOOL", "tools:", "nputSchema", "input_schema"),
    ),
    "prompt": ("prompt", "Prompt", "PROMPT"),
    "resource": ("resource", "Resource", "RESOURCE", "riTemplate", "imeType"),
    "annotations": ("@Tool", "@McpTool", "@Prompt", "@McpPrompt", "McpServerT", "McpServerP"),
    "stdout": ("stdout", "os.Stdout", "structlog", "RichHandler"),
    "wire": ('"jsonrpc"',),
}


class Query:
    """A search for the files that are worth parsing for one purpose."""

    def scope(self) -> tuple[str, str]:
        """The language and the topic of the files to look in; empty for any."""
        return "", ""

    def terms(self, language: str) -> list[str]:
        raise NotImplementedError

    def relevance(self, file: File, data: bytes, start: int, end: int) -> Relevance:
        """Whether a term's match is worth a closer look."""
        raise NotImplementedError


class Scan:
    """`hits` has, for each query, the files given to `read` that had a relevant match."""

    def __init__(self, queries: Collection[Query], *, finds_topics: bool = False) -> None:
        self.hits: dict[Query, Hits] = {query: {} for query in queries}
        self._scopes = {query.scope() for query in queries}
        self._finds_topics = finds_topics
        self._automata: dict[str, tuple[Matcher, list[list[Query]], list[str]]] = {}

    def wants(self, file: File) -> bool:
        return self._finds_topics or any(_within(file, scope) for scope in self._scopes)

    def read(self, file: File, data: bytes) -> None:
        if file.language not in self._automata:
            self._automata[file.language] = self._automaton(file.language)
        automaton, queries_by_term, topics = self._automata[file.language]
        # C# derives a name from its method's, so case is ignored there.
        searched = data.lower() if file.language == "csharp" else data
        matches = automaton(searched)
        if self._finds_topics:
            path = file.path.lower()
            in_path = [noun for noun in _NOUNS if noun in path]
            file.topics = frozenset([topics[match[0]] for match in matches] + in_path)
        for term, start, end in matches:
            for query in queries_by_term[term]:
                hits = self.hits[query]
                if True in hits.get(file, ()) or not _within(file, query.scope()):
                    continue
                if relevance := query.relevance(file, data, start, end):
                    hits.setdefault(file, set()).add(relevance)

    def _automaton(self, language: str) -> tuple[Matcher, list[list[Query]], list[str]]:
        def encoded(term: str) -> bytes:
            data = term.encode(errors="replace")
            return data.lower() if language == "csharp" else data

        queries_by_term: dict[bytes, list[Query]] = defaultdict(list)
        for query in self.hits:
            for term in set(map(encoded, query.terms(language))) - {b""}:
                queries_by_term[term].append(query)
        topics = {
            encoded(term): topic
            for topic, terms in _TOPICS.items()
            for term in terms
            if self._finds_topics
        }
        terms = list(queries_by_term.keys() | topics.keys())
        return (
            matcher(terms),
            [queries_by_term[term] for term in terms],
            [topics.get(term, "") for term in terms],
        )


def _within(file: File, scope: tuple[str, str]) -> bool:
    language, topic = scope
    return language in ("", file.language) and (not topic or topic in file.topics)

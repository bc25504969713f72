"""Mutation testing: prints each small change to the code that no test notices.

    python scripts/mutate.py tests/gate src/mcp_trace/report/gate.py ...

It runs the tests once, noting which of them each mutant could affect. Then for each mutant it
forks, swaps the function's code, and runs those tests until one fails. It needs `fork`.
"""

import argparse
import ast
import gc
import importlib
import os
import random
import signal
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import pytest
from mutants import FORCED, Mutant, mutants_in

SOURCES = Path(__file__).resolve().parents[1] / "src"
SECONDS_A_TEST = 20
UNUSED_PLUGINS = ("terminal", "logging", "cacheprovider", "warnings", "unraisableexception")
SURVEYS = ("test_every_judged_clause", "test_every_case")
"""These run every case again."""

Rewrite = Callable[[ast.AST, Any], Any]


class Source:
    """A loaded module, whose functions can be given other code."""

    def __init__(self, path: Path) -> None:
        self.path = path
        name = ".".join(path.resolve().relative_to(SOURCES).with_suffix("").parts)
        self.module = importlib.import_module(name)
        self.statements = ast.parse(path.read_text("utf-8")).body
        self.mutants = {mutant: s for s in self.statements for mutant in mutants_in(s)}
        self.functions: list[FunctionType] = []

    def install(self, statements: list[ast.stmt], rewrite: Rewrite) -> None:
        tree = ast.Module([_rewritten(statement, rewrite) for statement in statements], [])
        compiled = compile(ast.fix_missing_locations(tree), self.path, "exec")
        codes = {(code.co_qualname, code.co_firstlineno): code for code in _codes_in(compiled)}
        for function in self.functions:
            old = function.__code__
            function.__code__ = codes.get((old.co_qualname, old.co_firstlineno), old)


class Run:
    """A pytest plugin that takes over the running of the tests."""

    def __init__(self, paths: list[Path], most: int, sample: int | None) -> None:
        self.paths, self.most, self.sample = paths, most, sample
        self.seen: set[tuple[int, bool]] = set()
        self.reached_by: dict[tuple[int, bool], list[pytest.Item]] = defaultdict(list)
        self.is_mutated = False
        self.killed: Counter[str] = Counter()
        self.tried: Counter[str] = Counter()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            if self.is_mutated:
                os._exit(1)
            pytest.exit(f"{item.nodeid} fails as it is")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            pytest.exit("the tests cannot be collected")
        sources = [Source(path) for path in self.paths]
        by_globals = {id(vars(source.module)): source for source in sources}
        for found in gc.get_objects():
            if type(found) is FunctionType and id(found.__globals__) in by_globals:
                by_globals[id(found.__globals__)].functions.append(found)
        self._note_reach(sources, [i for i in session.items if not i.name.startswith(SURVEYS)])
        every = [(source, mutant) for source in sources for mutant in source.mutants]
        chosen = random.Random(0).sample(every, min(self.sample or len(every), len(every)))
        for source, mutant in sorted(chosen, key=every.index):
            self._try(source, mutant)
        for kind, tried in sorted(self.tried.items()):
            print(f"{kind}: {self.killed[kind]} of {tried}")
        print(
            f"killed: {self.killed.total()} of {self.tried.total()} tried, of {len(every)} in all"
        )
        return True

    def _note_reach(self, sources: list[Source], items: list[pytest.Item]) -> None:
        sites = {mutant.original for source in sources for mutant in source.mutants}

        def note(site: int, value: object) -> object:
            self.seen.add((site, bool(value)))
            return value

        def noted(old: ast.AST, new: Any) -> Any:
            if old not in sites:
                return new
            return ast.Call(ast.Name("_note", ast.Load()), [ast.Constant(id(old)), new], [])

        for source in sources:
            vars(source.module)["_note"] = note
            source.install(source.statements, noted)
        caches = [v for s in sources for v in vars(s.module).values() if _is_bounded_cache(v)]
        for item in items:
            _run(item)
            for sight in self.seen:
                self.reached_by[sight].append(item)
            self.seen.clear()
            for cache in caches:
                cache.cache_clear()
        for source in sources:
            source.install(source.statements, lambda _, new: new)
        gc.freeze()

    def _try(self, source: Source, mutant: Mutant) -> None:
        items = self._tests_for(source, mutant)
        self.tried[mutant.kind] += 1
        if items and self._fails(source, mutant, items[: self.most]):
            self.killed[mutant.kind] += 1
            return
        change = ast.unparse(mutant.replacement)
        if mutant.kind in FORCED:
            change = str(not mutant.matters_when[0])
        where = f"{source.path}:{mutant.original.lineno}"
        print(f"{where}: {ast.unparse(mutant.original)} -> {change} ({len(items)} tests)")

    def _tests_for(self, source: Source, mutant: Mutant) -> list[pytest.Item]:
        """First those named after the function, then after its neighbours, in a fixed shuffle."""
        own = getattr(source.mutants[mutant], "name", "")
        neighbours = {function.__name__ for function in source.functions}

        def distance(item: pytest.Item) -> tuple[bool, bool, int]:
            words = item.name.split("-")
            return own not in words, neighbours.isdisjoint(words), zlib.crc32(item.name.encode())

        sights = [(id(mutant.original), value) for value in mutant.matters_when]
        return sorted({item for sight in sights for item in self.reached_by[sight]}, key=distance)

    def _fails(self, source: Source, mutant: Mutant, items: list[pytest.Item]) -> bool:
        sys.stdout.flush()
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == 2:
                pytest.exit(f"cannot mutate {source.path}:{mutant.original.lineno}")
            return status != 0
        status = 2
        try:
            self.is_mutated = True
            source.install(
                [source.mutants[mutant]],
                lambda old, new: mutant.replacement if old is mutant.original else new,
            )
            for item in items:
                signal.alarm(SECONDS_A_TEST)
                _run(item)
            status = 0
        finally:
            os._exit(status)


def _run(item: pytest.Item) -> None:
    item.ihook.pytest_runtest_protocol(item=item, nextitem=None)


def _rewritten(node: Any, rewrite: Rewrite) -> Any:
    if isinstance(node, list):
        return [_rewritten(child, rewrite) for child in node]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _rewritten(value, rewrite) for name, value in ast.iter_fields(node)}
    return rewrite(node, ast.copy_location(type(node)(**fields), node))


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _is_bounded_cache(value: Any) -> bool:
    """Such a cache holds answers about trace values, and would hide the code behind it."""
    return hasattr(value, "cache_info") and value.cache_info().maxsize is not None


def main() -> int:
    parser = argparse.ArgumentParser(description="Prints the mutants that no test kills.")
    parser.add_argument("tests", help="files or folders of tests, with commas between")
    parser.add_argument("sources", nargs="+", type=Path, help="files or folders to mutate")
    parser.add_argument("--most", type=int, default=40, help="tests to try on one mutant")
    parser.add_argument("--sample", type=int, help="try only so many mutants, drawn at random")
    options = parser.parse_args()
    paths = [file for path in options.sources for file in sorted(path.rglob("*.py")) or [path]]
    arguments = ["-s", "--assert=plain", "-o", "addopts=--import-mode=importlib"]
    arguments += options.tests.split(",")
    arguments += [f"-pno:{plugin}" for plugin in UNUSED_PLUGINS]
    run = Run(paths, options.most, options.sample)
    return pytest.main(arguments, plugins=[run])


if __name__ == "__main__":
    sys.exit(main())

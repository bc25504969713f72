"""Whatever text a report holds, in whichever member, it stays text."""

import json
import os
import re
import subprocess
import sys
import unicodedata
from dataclasses import fields, is_dataclass, replace
from typing import Literal, get_origin

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml
from pydantic import TypeAdapter

from mcp_trace.render import annotations, render, text
from mcp_trace.render.safe_text import log_line
from mcp_trace.report.model import Report
from tests.render.readers import commands, markdown_tokens
from tests.render.samples import ROOT, everything, unreadable

FRAGMENTS = [
    *("::error::x", "::", " ::stop-commands::t", "##[error]x", "##vso[x]", "#\u200b#[", "%0A"),
    *("\n", "\r", "\n\n", "\x00", "\x1b[2J", "\x9b", "\x85", "\u2028", "\u202e", "\u2066"),
    *("\ud800 ", " \udcff", "\ufffe", "\uffff", "\ufe0f", "😀", "é"),
    *("[x](https://evil.example)", "![x](//evil.example)", "<img src=x>", "www.evil.example"),
    *("@octocat", "a@evil.example", "#12", ":smile:", "$x$", "**x**", "_x_", "~~x~~", "&#64;x"),
    *("</details>", "<!--", "]]>", "```", "~~~", "# ", "- ", "1. ", "> ", "---", "    ", "{0}"),
    *"#[]:`|\\\"'(), x",
]
hostile = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=6).map("".join)
texts = st.lists(hostile, min_size=1, max_size=7)
WORST = ["".join(FRAGMENTS), "\n::error::x", "##", "[x]", "`", "\\|", ""]
OUR_HTML = re.compile(r"<br>|</details>|<details>\n<summary>(<b>[\w -]+</b>)?[\w:, ]+</summary>")


def poisoned(strings, keep=("id", "clauses", "revision")):
    """A report with `strings` in every member. The keys are kept for odd counts of them."""
    used = 0

    def poison(value):
        nonlocal used
        if isinstance(value, str):
            used += 1
            return strings[used % len(strings)]
        if isinstance(value, list):
            return [poison(item) for item in value]
        if not is_dataclass(value):
            return value
        members = dict(vars(value))
        for name, field in ((field.name, field) for field in fields(value)):
            is_key = name in keep and not isinstance(value, Report) and len(strings) % 2
            if get_origin(field.type) is not Literal and not is_key and name != "parties":
                members[name] = poison(members[name])
        return type(value)(**members)

    base = everything()
    return poison(replace(base, traces=[*base.traces, unreadable()], errors=["x"]))


def assert_inert(output):
    output.encode("utf-8")
    kinds = {unicodedata.category(character) for character in set(output) - {"\n"}}
    assert not kinds & {"Cc", "Cf", "Cs", "Cn", "Zl", "Zp"}
    as_a_runner_may_compare = output.replace("\ufe0f", "")
    assert not re.search(r"(?m)^\s*::|##(vso)?\[", as_a_runner_may_compare)


def property_test(test):
    return settings(max_examples=60)(given(texts)(example(WORST)(example(WORST[:2])(test))))


@given(hostile)
def test_a_log_line_is_one_inert_line(string):
    line = log_line(string)
    assert_inert(line)
    assert "\n" not in line
    assert log_line(line) == line


@pytest.mark.parametrize(
    "line", ["C:\\traces\\é 😀.jsonl:3: 50% of [a]", "std::io", "http://[::1]"]
)
def test_a_log_line_keeps_ordinary_text(line):
    assert log_line(line) == line


@property_test
def test_terminal(strings):
    report = poisoned(strings)
    assert_inert(text.render(report))
    coloured = text.render(report, color=True)
    assert_inert(re.sub(r"\x1b\[(0|1|2|1;3[1-6])m", "", coloured))


@property_test
def test_json_loses_nothing(strings):
    report = poisoned(strings)
    output = render(report, "json")
    assert_inert(output)
    assert TypeAdapter(Report).validate_python(json.loads(output)) == report


@property_test
def test_sarif(strings):
    output = render(poisoned(strings), "sarif")
    assert_inert(output)
    for result in json.loads(output)["runs"][0]["results"]:
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"(file://)?[\w%/.~-]+", uri, re.ASCII)
        message = result["message"]["text"]
        assert message.isprintable()
        unescaped = re.sub(r"\\.|\{\{|\}\}", "", message)
        assert not re.search(
            r"[\[\]{}]", re.sub(r" at \[[^\[\]]*\]\(1\)\.", "", unescaped, count=1)
        )


@property_test
def test_junit(strings):
    report = poisoned(strings)
    output = render(report, "junit")
    assert_inert(output)
    suites = list(JUnitXml.fromstring(output.encode()))
    assert sum(len(suite) for suite in suites if suite.name.startswith("MCP")) == len(
        report.clauses
    )
    for suite in suites:
        assert len({case.name for case in suite}) == len(suite)


@property_test
def test_annotations(strings):
    report = poisoned(strings)
    output = annotations.render(report)
    found = commands(output)
    expected_errors = 3 + bool(report.traces[1].error)
    assert [name for name, _, _ in found] == ["error"] * expected_errors + ["warning"]
    assert all(set(properties) <= {"title", "file", "line"} for _, properties, _ in found)
    assert_inert(re.sub(r"(?m)^::", "x", output))


@property_test
def test_markdown(strings):
    output = render(poisoned(strings), "markdown")
    assert_inert(output)
    tokens = markdown_tokens(output)
    for token in tokens:
        assert token.type not in {"image", "hr", "s_open", "ordered_list_open", "code_block"}
        assert token.type != "blockquote_open"
        if token.type == "link_open":
            assert token.attrs["href"].startswith("https://modelcontextprotocol.io/")
        elif token.type.startswith("html_"):
            assert OUR_HTML.fullmatch(token.content.strip())
        elif token.type == "text":
            # What GitHub links or replaces after parsing, and markup that failed to parse.
            assert not re.search(r"@(?!20\d\d-)|#\d|www\.|://|:\w+:|[$`|*]", token.content)
    assert [token.tag for token in tokens if token.type == "heading_open"].count("h2") == 1
    assert tokens[-1].content.strip() == "</details>"


def test_equal_reports_give_equal_bytes_in_another_process():
    script = (
        "from tests.render.samples import everything; from mcp_trace.render import render\n"
        "for f in 'text', 'json', 'sarif', 'junit', 'markdown':"
        " print(ascii(render(everything(), f)))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second

"""Renders a judgement in every format, and reads each output back as its consumer would."""

import html
import json
import re
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from mcp_trace.render import FORMATS, annotations, render
from mcp_trace.report.gate import Gate

_MARKDOWN = MarkdownIt("commonmark").enable("table")


def read_json(output):
    return " ".join(" ".join([*f["clauses"], f["message"]]) for f in json.loads(output)["findings"])


def read_sarif(output):
    (run,) = json.loads(output)["runs"]
    return " ".join(f"{result['ruleId']} {result['message']['text']}" for result in run["results"])


def read_junit(output):
    """Each clause has a test case, so only the text inside counts as naming a finding."""
    return " ".join(ElementTree.fromstring(output).itertext())


def read_markdown(output):
    blocks = _MARKDOWN.parse(output)
    return " ".join(token.content for block in blocks for token in block.children or [block])


def read_html(output):
    findings = re.search(r'(?s)<section id="findings">.*?</section>', output)[0]
    return html.unescape(re.sub("<[^>]*>", "", findings))


def read_codequality(output):
    return " ".join(entry["description"] for entry in json.loads(output))


def read_annotations(output):
    for line in output.splitlines():
        assert re.fullmatch(r"::(error|warning|notice)( [^:]+)?::.+", line), line
    return unquote(output)


READERS = {
    "text": str,
    "json": read_json,
    "sarif": read_sarif,
    "junit": read_junit,
    "markdown": read_markdown,
    "html": read_html,
    "codequality": read_codequality,
}
"""A new format fails every case until it has a reader here."""
WITHOUT_NOTICES = ("sarif", "codequality", "annotations")


def missing_from_outputs(judgement, findings):
    """A sentence for each format whose output does not name one of these findings."""
    report = Gate().apply(judgement)
    # The hundreds of other rows are the same for every case, and would take most of the time.
    cited = {clause for finding in report.findings for clause in finding.clauses}
    report = replace(report, clauses=[row for row in report.clauses if row.id in cited])
    assert READERS.keys() == FORMATS.keys() - {"badge"}  # A badge names no finding.
    texts = {name: read(render(report, name)) for name, read in READERS.items()}
    texts["annotations"] = read_annotations(annotations.render(report))
    return [
        f"{name} does not show {finding.key}: {finding.message}"
        for name, text in texts.items()
        for finding in findings
        if not (finding.severity == "notice" and name in WITHOUT_NOTICES)
        and not _shows(text, finding)
    ]


def _shows(text, finding):
    return finding.clauses[0] in text and _letters(finding.message) in _letters(text)


def _letters(text):
    """Formats wrap lines and escape punctuation, each in its own way."""
    return re.sub("[^A-Za-z]+", "", text)

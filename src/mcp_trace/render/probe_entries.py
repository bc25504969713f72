"""The config entries that `probe` offers for the tools that it did not get to succeed."""

from typing import Final

from mcp_trace.render.diagnostic import LineBuilder
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import code_block
from mcp_trace.report.model import Report

_ADVICE: Final = (
    "These tools were not called, or only failed. To call one, add its entry to your config file, "
    "or to a new mcp-trace.toml, and put in arguments that work. "
    "The tool will run several times, even if it changes things."
)


def text_lines(report: Report, builder: LineBuilder) -> list[str]:
    lines = [line for entry in report.probe_entries for line in ("", *entry.split("\n"))]
    return [builder.line(line) for line in (_ADVICE, *lines)] if lines else []


def add_to_page(page: Page, report: Report) -> None:
    if report.probe_entries:
        page.open_details("Calls to add to the probe")
        page.add(_ADVICE)
        page.add_entries(report.probe_entries, lambda entry: code_block(*entry.split("\n")))
        page.close_details()

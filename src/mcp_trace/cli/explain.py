"""The `explain` command."""

from typing import Annotated

import typer

from mcp_trace.cli.console import fail, show
from mcp_trace.render.clause_reference import explanation
from mcp_trace.report.selectors import selected


def explain(
    clause: Annotated[str, typer.Argument(metavar="ID", help="Such as TRAN-049[@2025-11-25].")],
) -> None:
    """Explain one clause, and how to fix a breach."""
    try:
        found = selected(clause)
    except ValueError as error:
        fail(str(error))
    rules = dict.fromkeys(named.rule for named in reversed(found))
    show("\n".join(explanation(rule, found) for rule in rules))

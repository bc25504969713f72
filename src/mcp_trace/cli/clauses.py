"""The `clauses` command."""

from typing import Annotated, Literal

import typer

from mcp_trace import catalog
from mcp_trace.cli.console import fail, show
from mcp_trace.errors import nearest
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.render import clause_reference


def clauses(
    revision: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only this revision.")
    ] = None,
    area: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this area, such as TRAN or PORT.")
    ] = None,
    party: Annotated[
        Literal["both", "server", "client"], typer.Option(help="Only what binds this party.")
    ] = "both",
    judged: Annotated[
        bool | None,
        typer.Option("--judged/--excluded", help="Only judged, or only excluded, clauses."),
    ] = None,
    format: Annotated[
        Literal["text", "json", "markdown"], typer.Option(help="How to list them.")
    ] = "text",
) -> None:
    """List the catalog of clauses."""
    if revision is not None and revision not in REVISIONS:
        fail(f"--revision: {revision} is an unknown revision; use {', '.join(REVISIONS)}")
    area = area and area.upper()
    areas = {clause.area for clause in catalog.every_clause()}
    if area and area not in areas:
        fail(f"--area: {area} is not one of {', '.join(sorted(areas))}{nearest(area, areas)}")
    listed = [
        clause
        for clause in catalog.every_clause()
        if revision in (None, clause.revision)
        # What is no part of the specification, such as advice, is listed only on request.
        and (clause.area == area if area else clause.is_in_specification)
        and (party == "both" or clause.party in (party, "both"))
        and judged in (None, clause.judged)
    ]
    show(clause_reference.LISTINGS[format](listed))

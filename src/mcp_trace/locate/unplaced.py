"""Says why findings have no line in the source."""

from pathlib import Path

from mcp_trace.locate.definitions import KINDS
from mcp_trace.locate.files import walk
from mcp_trace.locate.git import Repository
from mcp_trace.locate.lexer import DATA
from mcp_trace.report.model import Finding


def why_unplaced(findings: list[Finding], root: Path) -> list[str]:
    """A sentence, unless each finding that can have a line in the source has one."""
    unplaced = [f for f in findings if f.party == "server" and f.source is None]
    if not unplaced:
        return []
    folder = "the working directory" if root == Path() else root.as_posix()
    real = root.resolve()
    if all(file.language in DATA for file in walk(str(real), Repository(real))):
        return [
            f"The source could not be searched: {folder} has no Python, JavaScript, TypeScript, "
            "Go, Rust, Java or C# file. If the server is compiled, set source-root to its source."
        ]
    if any(finding.subject.kind in (*KINDS, "stdout") for finding in unplaced):
        return [
            f"The source line of some findings was not found in {folder}. The server may be "
            "compiled or installed from elsewhere, or the source could not be searched in full. "
            "Check source-root."
        ]
    return []

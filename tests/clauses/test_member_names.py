"""How a message names the member at fault."""

from mcp_trace.checks.members import member_name


def test_a_path_reads_as_it_would_in_code():
    assert member_name(["content", 0, "a b"]) == 'content[0]["a b"]'


def test_a_deep_path_keeps_only_its_ends():
    assert member_name(["top", *["a"] * 150, "end"]) == "top.a.a.a.a.a…a.a.a.a.a.end"

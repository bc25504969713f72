from mcp_trace.revisions import MODERN
from tests.clauses.cases import breaks, keeps


def code_case(check, broken, kept):
    for expect, codes in ((breaks, broken), (keeps, kept)):
        for code in codes:

            def case(t, code=code):
                t.open().request("tools/list").error(code)

            case.__name__ = f"code_{-code}"
            expect(check, revisions=[MODERN])(case)


code_case("error_code_is_not_legacy", [-32000, -32019], [-31999])
code_case("error_code_is_not_withdrawn", [-32002, -32042], [-32603])
code_case("mcp_error_code_is_used_as_defined", [-32020, -32023, -32099], [-32603])
code_case("own_error_code_is_not_reserved", [-32100, -32604, -32768], [-32769, -32603])

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, SESSION_ID


def code_case(check, broken, kept):
    for expect, codes in ((breaks, broken), (keeps, kept)):
        for code in codes:

            def case(t, code=code):
                t.open().request("tools/list").error(code)

            case.__name__ = f"code_{-code}"
            expect(check, revisions=STATELESS_REVISIONS)(case)


code_case("error_code_is_not_legacy", [-32000, -32019], [-31999])
code_case("error_code_is_not_withdrawn", [-32002, -32042], [-32603])


@keeps("error_code_is_not_withdrawn", also=["missing_resource_avoids_old_code"])
def old_code_for_a_missing_resource_is_one_fault(t):
    t.open().request("tools/list").error(-32603)
    t.request("resources/read", {"uri": "note://gone"}).error(-32002)


@breaks("error_code_is_not_withdrawn", says="-32042")
def old_code_asks_for_a_visit_before_a_read(t):
    t.open().request("resources/read", {"uri": "note://private"}).error(-32042)


@breaks("error_code_is_not_withdrawn", also=["error_answers_an_open_request"])
def old_code_answers_no_request(t):
    t.open().error(-32002, id=99)


def older_client_is_refused(t, method, headers):
    t.open().stateless = False
    t.request(method, headers={"mcp-protocol-version": ABSENT} | headers).error(-32002, status=400)


variants(
    silent("error_code_is_not_withdrawn", http=True, forced=True),
    older_client_is_refused,
    ("tools/list", {"mcp-protocol-version": HANDSHAKE_REVISIONS[-1]}),
    ("tools/list", {"mcp-session-id": SESSION_ID}),
)
code_case("mcp_error_code_is_used_as_defined", [-32020, -32023, -32099], [-32603])
code_case("own_error_code_is_not_reserved", [-32100, -32604, -32768], [-32769, -32603])


@silent("error_code_is_not_legacy", also=["error_code_is_integer"])
@silent("mcp_error_code_is_used_as_defined", also=["error_code_is_integer"])
@silent("own_error_code_is_not_reserved", also=["error_code_is_integer"])
def code_as_text_is_in_no_range(t):
    t.open().request("tools/list").error("-32001")

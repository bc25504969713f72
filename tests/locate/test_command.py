"""The whole command, on a session with one fault of each kind, in repositories full of decoys."""

import json

import pytest
from typer.testing import CliRunner

from mcp_trace.cli.app import COMMANDS, build_app
from tests.locate.support import write

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}}
INFO = {"name": "a", "version": "1"}
BAD_PROPERTY = {"type": "object", "properties": {"city": {"type": "text"}}}
LISTS = {
    "tools": [
        {"name": "get sky", "inputSchema": {"type": "object"}},
        {"name": "get_rain", "inputSchema": BAD_PROPERTY},
    ],
    "prompts": [{"name": "code review", "arguments": [{"name": "code", "required": "yes"}]}],
    "resources": [{"name": "notes", "uri": "my notes"}],
}
LINE = "Listening on port #"


def messages():
    offer = HELLO | {"capabilities": {key: {} for key in LISTS}, "serverInfo": INFO}
    yield True, {"id": 0, "method": "initialize", "params": HELLO | {"clientInfo": INFO}}
    yield False, {"id": 0, "result": offer}
    yield True, {"method": "notifications/initialized"}
    yield False, "Listening on port 8080"
    for key, things in LISTS.items():
        yield True, {"id": key, "method": f"{key}/list"}
        yield False, {"id": key, "result": {key: things}}


@pytest.fixture
def check(tmp_path):
    events = [
        {
            "seq": seq,
            "direction": "client-to-server" if from_client else "server-to-client",
            "transport": "stdio",
            "kind": "message",
            "payload": payload if isinstance(payload, str) else {"jsonrpc": "2.0", **payload},
        }
        for seq, (from_client, payload) in enumerate(messages())
    ]
    trace, root = tmp_path / "trace.jsonl", tmp_path / "root"
    trace.write_text("".join(json.dumps(event) + "\n" for event in events))

    def run(name, files):
        marked = write(root, files)
        call = ["validate", str(trace), "--source-root", str(root), "--format", "json"]
        report = json.loads(CliRunner().invoke(build_app(COMMANDS), call).stdout)
        (source,) = [f["source"] for f in report["findings"] if f["subject"]["name"] == name]
        assert source == (marked and {"path": marked.path, "line": marked.line})

    return run


DEFINITIONS = {
    "get sky": [
        ("a.py", '@mcp.tool(name="get sky") # HERE\ndef f(): ...'),
        ("a.py", 'types.Tool(\nname="get sky", # HERE\ninputSchema={})'),
        ("a.ts", "server.registerTool(\n`get sky`, // HERE\n{}, f)"),
        ("a.go", 'mcp.AddTool(s, &mcp.Tool{\nName: "get sky", // HERE\n}, f)'),
        ("a.rs", '#[tool(description = "d",\nname = "get sky")] // HERE\nfn f() {}'),
        ("A.java", 'class A {\n@McpTool(name = "get sky") // HERE\nString f() {} }'),
        ("A.java", 'McpSchema.Tool.builder()\n.name("get sky") // HERE\n.build();'),
        ("A.cs", 'class A {\n[McpServerTool(Name = "get sky")] // HERE\nint F() {} }'),
        ("a.json", '{"tools": [{\n"name":"get sky", HERE\n"inputSchema": {}}]}'),
        ("a.json", '{"tools": {\n"get sky": { HERE\n"description": "", "inputSchema": {}}}}'),
        ("a.yaml", "tools:\n- name: get sky HERE\n  inputSchema: {}"),
        ("a.yaml", "tools:\n- name: 'get sky' HERE\n  inputSchema: {}"),
    ],
    "get_rain": [
        ("a.py", "@mcp.tool()\ndef get_rain(\ncity: str, # HERE\n): ..."),
        ("a.py", "@logged_tool()\ndef get_rain(\ncity: str, # HERE\n): ..."),
        ("a.py", '@tools.reader("Get the rain")\ndef get_rain(\ncity: str, # HERE\n): ...'),
        ("a.py", 'class A:\n def get_rain(self,\n city): ... # HERE\nTOOL_NAMES = ("get_rain",)'),
        ("a.py", "def get_rain(\ncity): ... # HERE\nREAD_TOOLS = [get_sun, get_rain]"),
        ("a.ts", 's.registerTool("get_rain", {inputSchema: {\ncity: z.string() // HERE\n}}, f)'),
        ("a.go", 'mcp.NewTool("get_rain",\nmcp.WithString("city")) // HERE'),
        ("a.rs", "struct In {\ncity: u8 } // HERE\n#[tool]\nfn get_rain(p: Parameters<In>) {}"),
        ("A.java", "class A {\n@Tool\nString get_rain(\nString city) {} } // HERE"),
        ("A.cs", "class A {\n[McpServerTool]\nint GetRain(\nstring city) {} } // HERE"),
        ("a.yml", "tools:\n- name: get_rain\n  inputSchema:\n    properties:\n      city: {} HERE"),
    ],
    "code review": [
        ("a.py", '@mcp.prompt("code review") # HERE\ndef f(): ...'),
        ("a.ts", 'server.prompt("code review", {}, f) // HERE'),
        ("a.go", 's.AddPrompt(mcp.NewPrompt("code review"), f) // HERE'),
        ("a.rs", '#[prompt(name = "code review")] // HERE\nfn f() {}'),
        ("A.java", 'new McpSchema.Prompt("code review", "d", List.of()); // HERE'),
        ("A.cs", 'class A {\n[McpServerPrompt(Name = "code review")] // HERE\nint F() {} }'),
        ("a.json", '{"prompts": [{\n"name": "code review", HERE\n"description": ""}]}'),
        ("a.yaml", "prompts:\n- name: code review HERE\n  description: d"),
    ],
    "my notes": [
        ("a.py", '@mcp.resource("my notes") # HERE\ndef f(): ...'),
        ("a.ts", 'server.registerResource("notes",\n"my notes", {}, f) // HERE'),
        ("a.go", 's.AddResource(&mcp.Resource{\nURI: "my notes"}, f) // HERE'),
        ("a.rs", 'RawResource::new("my notes", "notes") // HERE'),
        ("A.java", 'Resource.builder()\n.uri("my notes").build(); // HERE'),
        ("A.cs", 'class A {\n[McpServerResource(UriTemplate = "my notes")] // HERE\nint F() {} }'),
        ("a.yaml", "resources:\n- name: notes\n  uri: my notes HERE"),
    ],
}

SKY = 's.tool("get sky", {}, f)'
PRINT = 'print("Listening on port 8080")'
DECOYS = {
    "get sky": [
        ("README.md", SKY),
        ("b.ts", f"// {SKY}\nconst help = `\n{SKY}`"),
        ("b.py", 'def f():\n  """\n  @mcp.tool(name="get sky")\n  def g(): ...\n  """'),
        ("b.ts", 'await client.callTool({ name: "get sky", arguments: {} })'),
        ("b.ts", 'const { tool } = x;\nfindTool("get sky"); removeTool("get sky")'),
        ("b.ts", 'import A from "@anthropic-ai/sdk";\nx = [{ name: "get sky", input_schema }]'),
        ("b.ts", 'x = { type: "function", function: { name: "get sky", description, parameters }}'),
        ("b.ts", 'new StdioClientTransport(o);\nt = { name: "get sky", inputSchema: {} }'),
        ("b.ts", 'const wanted: Tool[] = [{ name: "a", inputSchema: { "get sky": {} } }]'),
        ("b.py", 'from langchain_core.tools import tool\n@tool("get sky")\ndef f(): ...'),
        ("b.py", 'ToolCall(name="get sky", args={}, description="")\nToolUseBlock(name="get sky")'),
        ("b.py", '@mcp.tool(name="other", title="get sky")\ndef f(): ...'),
        ("b.go", 's.RemoveTools("get sky")\nreq.Params.Name = "get sky"'),
        ("b.rs", '#[cfg(test)]\nmod tests {\n  #[tool(name = "get sky")]\n  fn f() {}\n}'),
        ("B.java", 'client.callTool(new CallToolRequest("get sky", Map.of()));'),
        ("B.cs", 'await client.CallToolAsync("get sky", arguments);'),
        ("b.ts", f"/* eslint-disable */\n// AUTO-GENERATED by a script\n{SKY}"),
        ("b.py", '"""Generated by make_tools.py.\n\nDo not edit.\n"""\nTool(name="get sky")'),
        ("gen/b.ts", SKY),
        ("b.json", '{"result": {"tools": [{"name": "get sky", "inputSchema": {}}]}}'),
        ("tools.snapshot.json", '[{"name": "get sky", "inputSchema": {}}]'),
        ("expected-tools.json", '[{"name": "get sky", "inputSchema": {}}]'),
        ("tests/b.ts", 'expect(tools).toEqual([{ name: "get sky", inputSchema: {} }])'),
    ],
    "get_rain": [
        ("b.py", "def get_rain(city): ...\nget_rain(tool)"),
        ("b.py", '@logged_tool(name="other")\ndef get_rain(city): ...'),
        ("b.py", '@tools.reader("other")\ndef get_rain(city): ...'),
        ("b.py", '@mcp.tool(name="other")\n@logged_tool\ndef get_rain(city): ...'),
        ("b.py", 'TOOLS = ["get_rain"]\n@app.command()\ndef get_rain(city): ...'),
        ("b.py", "from pydantic_ai import Agent\n@agent.tool\ndef get_rain(city): ..."),
        ("b.py", "from agents import function_tool\n@function_tool\ndef get_rain(city): ..."),
        ("b.py", 'TOOLS = ["get_rain"]\ndef get_rain(city):\n  session.call_tool("get_rain")'),
        ("b.ts", 'const r = { tool: "get_rain" };\nfunction get_rain(city) {}'),
    ],
    "code review": [
        ("b.py", 'Prompt.ask("code review")\nsession.get_prompt("code review")'),
        ("b.ts", 'inquirer.prompt({ name: "code review", type: "input", message: "?" })'),
        ("b.ts", 'inquirer.prompt([{ name: "code review", type: "input", message: "?" }])'),
        ("b.ts", 'complete({ ref: { type: "ref/prompt", name: "code review" } })'),
        ("b.go", 'cs.GetPrompt(ctx, &mcp.GetPromptParams{Name: "code review"})'),
    ],
    "my notes": [
        ("b.ts", 'client.readResource({ uri: "my notes" })'),
        ("b.ts", 'server.registerResource("my notes", "notes://all", {}, f)'),
        ("b.go", 'return &mcp.ResourceContents{URI: "my notes", MIMEType: "a/b"}'),
        ("B.java", 'new McpSchema.Resource("notes://all", "my notes", "d");'),
        ("b.rs", 'RawResource::new("notes://all", "my notes")'),
    ],
    LINE: [
        ("b.py", f"# {PRINT}\n'''\n{PRINT}\n'''"),
        ("b.py", 'print("Listening on port 8080", file=sys.stderr)'),
        ("b.py", 'logger.info("Listening on port 8080")'),
        ("b.py", 'console = Console(stderr=True)\nconsole.print("Listening on port 8080")'),
        ("b.py", f"print = partial(print, file=sys.stderr)\n{PRINT}"),
        ("b.py", f"stdio_client(server)\n{PRINT}"),
        ("b.ts", 'console.log = console.error;\nconsole.log("Listening on port 8080")'),
        ("b.ts", 'const log = pino(pino.destination(2));\nlog.info("Listening on port 8080")'),
        ("b.go", 'logger := log.New(os.Stderr, "", 0)\nlogger.Print("Listening on port 8080")'),
        ("B.java", 'PrintStream out = System.err;\nout.println("Listening on port 8080");'),
        ("b.rs", '#[cfg(test)]\nmod t {\n  fn f() { println!("Listening on port 8080"); }\n}'),
    ],
}
REAL = {name: cases[0][1] for name, cases in DEFINITIONS.items()}
REAL[LINE] = 'print(f"Listening on {where}") # HERE'


def each(table):
    return [(name, *case) for name, cases in table.items() for case in cases]


@pytest.mark.parametrize(("name", "path", "text"), each(DEFINITIONS))
def test_a_usual_definition_is_found(check, name, path, text):
    check(name, {path: text})


@pytest.mark.parametrize(("name", "path", "text"), each(DECOYS))
def test_a_decoy_is_no_place(check, name, path, text):
    check(name, {path: text})


@pytest.mark.parametrize(("name", "path", "text"), each(DECOYS))
def test_a_decoy_does_not_hide_the_source(check, name, path, text):
    check(name, {path: text, "server.py": REAL[name]})


@pytest.mark.parametrize(("name", "path", "text"), each(DEFINITIONS))
def test_a_name_in_two_servers_is_in_doubt(check, name, path, text):
    check(name, {f"{server}/{path}": text.replace(" HERE", "") for server in ("one", "two")})


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": PRINT, "b.go": 'fmt.Printf("Listening on port %d\\n", port)'},
        {"a.py": 'print(f"Listening {x}")', "b.py": 'M = "Listening on port 8080"\nprint(M)'},
        {"a.py": 'print(f"Listening {x}")\nsay("Listening on port 8080")'},
        {"a.py": 'M = "Listening on port 8080"\nprint(M)', "tests/test_a.py": PRINT},
        {"a.py": f'{PRINT} # HERE\nsys.stderr.write("Listening on port 8080\\n")'},
        {"a.py": 'import structlog\nlog.info("Listening on port 8080") # HERE'},
    ],
)
def test_a_line_with_several_possible_sources(check, files):
    check(LINE, files)


MODEL = "class In(BaseModel):\n  city: str"
USER = 'Tool(name="get_rain", inputSchema=In.model_json_schema())'


@pytest.mark.parametrize(
    "files",
    [
        {"a/s.py": f"from .m import In\n{USER}", "a/m.py": MODEL + " # HERE", "b/m.py": MODEL},
        {"a/s.py": f"from b.m import In\n{USER}", "a/m.py": MODEL, "b/m.py": MODEL + " # HERE"},
        {"s.py": f"from a_library import In\n{USER} # HERE", "m.py": MODEL},
        {
            "s.ts": 'import { In } from "a-library";\ns.tool("get_rain", In.shape, f) // HERE',
            "m.ts": "const In = z.object({ city: z.string() })",
        },
        {
            "s.py": f"from .m import Other as In\n{USER} # HERE",
            "m.py": f"{MODEL}\nclass Other: ...",
        },
    ],
)
def test_a_model_is_the_one_that_is_imported(check, files):
    check("get_rain", files)

import pytest

from tests.locate.support import check, finding

TOOLS = {
    "a.py": [
        "@mcp.tool()\ndef get_sky(city: str): ...  # HERE",
        "@mcp.tool\n@retry(times=3)\nasync def get_sky[T](x: T): ...  # HERE",
        '@mcp.tool(\n  title="Sky",\n  name="get_sky",  # HERE\n)\ndef other(): ...',
        '@mcp.tool("get_sky")  # HERE\ndef other(): ...',
        'Tool(\n  name="get_sky",  # HERE\n  inputSchema={})\nif name == "get_sky": ...',
        "def get_sky(): ...  # HERE\nmcp.add_tool(get_sky)",
        "def get_sky(): ...  # HERE\nmcp.tool(title='x')(get_sky)",
        'def f(): ...\nmcp.add_tool(f, name="get_sky")  # HERE',
        'class T(str, Enum):\n  SKY = "get_sky"\nTool(name=T.SKY.value)  # HERE',
        'class Sky(BaseTool):\n  name: str = "get_sky"  # HERE',
        '@mcp.tool(name="other")\ndef get_sky(): ...',
        "@mcp.tool(name=pick())\ndef get_sky(): ...",
        "@mcp.tool(**options)\ndef get_sky(): ...",
        "@mcp.prompt()\ndef get_sky(): ...  # no tool",
        'def get_sky(): ...\nmcp.add_tool(get_sky, name="other")',
        '# @mcp.tool()\n# def get_sky(): ...\n"""\n@mcp.tool()\ndef get_sky(): ...\n"""',
        'session.call_tool("get_sky", {})\nsession.call_tool(name="get_sky")',
        'Tool(name="get_sky" + suffix)',
        'Tool(name=prefix + "get_sky")',
        "@a.tool()\ndef get_sky(): ...\n@b.tool()\ndef get_sky(): ...",
    ],
    "a.ts": [
        'server.registerTool(\n  "get_sky", // HERE\n  {}, async () => {});',
        "const r = /['(]/;\nconst t = `${`}`}'`;\nserver.tool('get_sky', {}, f); // HERE",
        'const tools = [{\n  name: "get_sky", // HERE\n  inputSchema: {} }];',
        'server.addTool({\n  name: "get_sky", // HERE\n  execute })',
        'const name = "get_sky";\nserver.registerTool(name, config, f); // HERE',
        'const N = { SKY: "get_sky" };\nserver.tool(N.SKY, {}, f); // HERE',
        'const tools = {\n  get_sky: { // HERE\n description: "", run } };',
        'class Sky extends MCPTool<In> {\n  name = "get_sky"; // HERE\n}',
        'class A {\n  @Tool({ description: "" })\n  async get_sky() {} // HERE\n}',
        'client.callTool({ name: "get_sky", arguments: {} });',
        'new McpServer({ name: "get_sky", version: "1" }); // tool',
        'switch (tool) { case "get_sky": break; }',
        '/* server.tool("get_sky", {}, f) */',
    ],
    "a.go": [
        'mcp.AddTool(s, &mcp.Tool{\n  Name: "get_sky", // HERE\n}, f)',
        'mcp.NewTool("get_sky", // HERE\n  mcp.WithDescription(""))',
        'const sky = "get_sky"\nvar t = &mcp.Tool{Name: sky} // HERE',
        'const sky string = "get_sky"\nvar t = &mcp.Tool{Name: sky} // HERE',
        'cs.CallTool(ctx, &mcp.CallToolParams{Name: "get_sky"})',
    ],
    "a.rs": [
        "#[tool(description = \"a\")]\npub(crate) async fn get_sky<'a>(&'a self) {} // HERE",
        '#[tool(name = "get_sky")] // HERE\nfn other(&self) {}',
        'Tool::new("get_sky", r#"a "b""#, schema) // HERE',
        'Tool {\n  name: "get_sky".into(), // HERE\n}',
        'Tool {\n  name: Cow::Borrowed("get_sky"), // HERE\n}',
        'CallToolRequestParam { name: "get_sky".into(), arguments: None }',
    ],
    "A.java": [
        'Tool.builder()\n  .title("t")\n  .name("get_sky") // HERE\n  .build();',
        'Tool\n  .builder("get_sky", schema) // HERE',
        'new McpSchema.Tool("get_sky", "d", schema); // HERE',
        'class A {\n@Tool(description = "d")\npublic List<String> get_sky(String c) {} // HERE\n}',
        'CallToolRequest.builder().name("get_sky").build();',
    ],
    "A.cs": [
        'class A {\n[McpServerTool, Obsolete("d")]\nstatic Task<int> GetSkyAsync() {} // HERE\n}',
        'class A {\n[McpServerTool(Name = "get_sky")] // HERE\npublic int Other() {}\n}',
        'McpServerTool.Create(f, new() { Name = "get_sky" }); // HERE',
        'class A {\n[McpServerTool(Name = "other")]\npublic int GetSky() {}\n}',
        "[McpServerToolType]\nclass A {\npublic int GetSky() {}\n}",
    ],
    "tools.json": [
        '[{\n"name": "get_sky", HERE\n"inputSchema": {}}]',
        '{"tools": [{"name": "get_sky", "description": "a listing"}]}',
        '{"jsonrpc": "2.0", "result": {"tools": [{"name": "get_sky", "inputSchema": {}}]}}',
    ],
    "tools.yaml": [
        "tools:\n  - description: d\n    name: get_sky HERE\n    inputSchema: {}",
        "tools:\n  get_sky: HERE\n    description: d\n    kind: sql",
        "steps:\n  - name: get_sky\n    run: tool",
        "tools: [get_sky: {",
    ],
}


@pytest.mark.parametrize(("path", "text"), [(p, t) for p, texts in TOOLS.items() for t in texts])
def test_tool(tmp_path, path, text):
    check(tmp_path, {path: text}, finding("tool", "get_sky"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "@mcp.tool()\ndef review(): ...\n@mcp.prompt()\ndef review(): ...  # HERE"),
        ("a.py", 'Prompt(name="a", arguments=[PromptArgument(name="review", description="d")])'),
        ("a.py", 'click.prompt("review", default="x")'),
        ("a.ts", 'server.registerPrompt("review", {}, f); // HERE'),
        ("a.ts", 'const prompts = [{ name: "a", arguments: [{ name: "review", description }] }]'),
        ("a.go", 's.AddPrompt(&mcp.Prompt{Name: "review"}, f) // HERE'),
        ("A.cs", "class A {\n[McpServerPrompt]\npublic string Review() {} // HERE\n}"),
    ],
)
def test_prompt(tmp_path, path, text):
    check(tmp_path, {path: text}, finding("prompt", "review"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '@mcp.resource("sky://{city}")  # HERE\ndef sky(city): ...'),
        ("a.py", 'Resource(uri=AnyUrl("sky://{city}"), name="n")  # HERE'),
        ("a.py", 'session.read_resource("sky://{city}")'),
        ("a.ts", 's.registerResource("n",\n new ResourceTemplate("sky://{city}", {}), f) // HERE'),
        ("a.ts", 's.resource("n", "sky://{city}", // HERE\n f({ uri: "sky://{city}", text }))'),
        ("a.ts", 'x = { type: "resource_link", uri: "sky://{city}", name, mimeType }'),
        ("a.rs", 'PromptMessage::new_resource(Role::User, "sky://{city}".into())'),
        ("a.go", '&mcp.ResourceTemplate{\nURITemplate: "sky://{city}", // HERE\n}'),
        ("A.cs", '[McpServerResource(UriTemplate = "sky://{city}")] // HERE\nstring F() {}'),
    ],
)
@pytest.mark.parametrize("kind", ["resource", "resource-template"])
def test_resource(tmp_path, path, text, kind):
    check(tmp_path, {path: text}, finding(kind, "sky://{city}"))


SERVED = "@mcp.tool()\ndef get_sky(): ..."


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": SERVED + " # HERE", "tests/test_a.py": SERVED},
        {"tests/server.py": SERVED + " # HERE"},
        {"tests/test_a.py": 'expected = Tool(name="get_sky")'},
        {"a.py": 'serve_tool_somehow("get_sky")', "tests/test_a.py": SERVED},
        {"a.py": SERVED, "b.py": SERVED},
        {"a.py": SERVED + " # HERE", "t.json": '{"name": "get_sky", "inputSchema": {}}'},
        {"a.py": "def get_sky(): ... # HERE", "b.py": "mcp.add_tool(a.get_sky)"},
        {"a.ts": 'export const SKY = "get_sky";', "b.ts": "s.tool(SKY, {}, f) // HERE"},
        {"a.ts": 'const SKY = "get_sky";', "b.ts": 'const SKY = "x";\ns.tool(SKY, {}, f)'},
        {"a.ts": 'const name = "get_sky";\nfunction add(name) { s.tool(name, {}, f) }'},
    ],
)
def test_several_files(tmp_path, files):
    check(tmp_path, files, finding("tool", "get_sky"))


@pytest.mark.parametrize("name", ["get sky!", "(a+)+[", "../../x", "天気", "a'b"])
def test_a_name_is_only_text(tmp_path, name):
    check(tmp_path, {"a.ts": f'\ns.tool("{name}", {{}}, f) // HERE'}, finding("tool", name))


@pytest.mark.parametrize(
    "name", [".*", "get_.ky", "", "\0", "\ud800", "get", "x" * 3000], ids=ascii
)
def test_a_name_matches_only_itself(tmp_path, name):
    check(tmp_path, {"a.py": SERVED}, finding("tool", name))


def test_a_client_is_not_shown_the_servers_code(tmp_path):
    check(tmp_path, {"a.py": SERVED}, finding("tool", "get_sky", party="client"))


def test_other_kinds_have_no_source(tmp_path):
    check(tmp_path, {"a.py": SERVED}, finding("method", "get_sky"))

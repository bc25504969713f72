import pytest

from tests.locate.support import check, finding

CITY = "inputSchema/properties/city"
DESCRIPTION = "inputSchema/properties/description"
ZIP = "inputSchema/properties/place/properties/zip"
HITS = "outputSchema/properties/hits/items"

CASES = [
    (
        CITY,
        "a.py",
        "def f(city): ...\n@mcp.tool()\ndef sky(\n a: dict[str, int],\n city: str, # HERE\n): ...",
    ),
    (CITY, "a.py", "@mcp.tool()\ndef sky( # HERE\n a): ...\n@mcp.tool()\ndef b(\n city): ..."),
    (
        CITY,
        "a.py",
        "class In(BaseModel):\n"
        " a: int\n"
        ' town: str = Field(alias="city") # HERE\n'
        'Tool(name="sky", inputSchema=In.model_json_schema())',
    ),
    (
        ZIP,
        "a.py",
        "class A(BaseModel):\n"
        " zip: str # HERE\n"
        "class B(A):\n"
        " n: int\n"
        "@mcp.tool()\n"
        "def sky(\n"
        " zip: int,\n"
        " place: B | None): ...",
    ),
    (
        HITS,
        "a.py",
        "class Out(TypedDict):\n hits: list # HERE\n@mcp.tool()\ndef sky(\n hits) -> Out: ...",
    ),
    (
        DESCRIPTION,
        "a.py",
        'Tool(name="sky",\n'
        ' description="d",\n'
        ' inputSchema={"type": "object",\n'
        ' "description": "d",\n'
        ' "properties": {"a": {"description": "d"},\n'
        ' "description": {}}}) # HERE',
    ),
    (
        CITY,
        "a.ts",
        's.tool("sky", "d", {\n city: z.string(), // HERE\n}, async ({\n city }) => ({ city: 1 }))',
    ),
    (
        DESCRIPTION,
        "a.ts",
        "const c = {\n"
        ' description: "d",\n'
        " inputSchema: {\n"
        " description: z.string() } }; // HERE\n"
        's.registerTool("sky", c, f)',
    ),
    (DESCRIPTION, "a.ts", 's.registerTool("sky", { // HERE\n description: "d", ...rest }, f)'),
    (
        CITY,
        "a.ts",
        "const Base = z.object({\n"
        " city: z.string() }); // HERE\n"
        "const In = Base.extend({ a: z.number() });\n"
        'x = { name: "sky", inputSchema: zodToJsonSchema(In) }',
    ),
    (
        CITY,
        "a.ts",
        's.registerTool("sky", { // HERE\n'
        " inputSchema: { place: z.object({\n"
        " city: z.string() }) } }, f)",
    ),
    (
        HITS,
        "a.ts",
        's.registerTool("sky", {\n'
        " inputSchema: { hits: z.number() },\n"
        " outputSchema: { hits: z.array(x) } }, f) // HERE",
    ),
    (
        CITY,
        "a.ts",
        'const A = B;\nconst B = A;\ns.registerTool("sky", { inputSchema: A }, f) // HERE',
    ),
    (
        CITY,
        "a.go",
        "type In struct {\n"
        " A int\n"
        ' Town string `json:"city,omitempty"` // HERE\n'
        "}\n"
        "func Sky(c context.Context, r *mcp.CallToolRequest, in In) (*R, any, error) {}\n"
        'func main() { mcp.AddTool(s, &mcp.Tool{Name: "sky"}, Sky) }',
    ),
    (CITY, "a.go", 'mcp.NewTool("sky",\n mcp.WithString("city", mcp.Required()), // HERE\n)'),
    (
        CITY,
        "a.go",
        '&mcp.Tool{Name: "sky", InputSchema: &jsonschema.Schema{Type: "object",\n'
        " Properties: map[string]*jsonschema.Schema{\n"
        ' "city": {Type: "string"}}}} // HERE',
    ),
    (
        CITY,
        "a.rs",
        "struct In {\n"
        " /// Where\n"
        " pub a: HashMap<A, B>,\n"
        " pub city: String, // HERE\n"
        "}\n"
        "#[tool]\n"
        "fn sky(&self, Parameters(p): Parameters<In>) {}",
    ),
    (
        CITY,
        "A.java",
        "class A {\n"
        'String schema = """\n'
        ' {"type": "object", "properties": {\n'
        ' "city": {}}} HERE\n'
        ' """;\n'
        'Tool t = Tool.builder().name("sky").inputSchema(schema).build();\n'
        "}",
    ),
    (
        CITY,
        "A.cs",
        "class A {\n"
        "[McpServerTool]\n"
        "string Sky(\n"
        " int a,\n"
        ' [Description("d")] string city = "x") {} // HERE\n'
        "}",
    ),
    (
        CITY,
        "t.yaml",
        "- name: sky\n  inputSchema:\n    properties:\n      city: HERE\n        type: string",
    ),
    (
        "inputSchema/properties/a~1b",
        "t.json",
        '{"name": "sky", "inputSchema": {"properties": {\n"a/b": {} HERE\n}}}',
    ),
    ("annotations/title", "a.py", "@mcp.tool()\ndef sky( # HERE\n title): ..."),
]


@pytest.mark.parametrize(("part", "path", "text"), CASES)
def test_property(tmp_path, part, path, text):
    check(tmp_path, {path: text}, finding("tool", "sky", part))


def test_a_model_in_another_file(tmp_path):
    files = {
        "models.py": "class Place(BaseModel):\n zip: str # HERE",
        "a.py": "@mcp.tool()\ndef sky(place: Place): ...",
    }
    check(tmp_path, files, finding("tool", "sky", ZIP))


def test_two_models_of_one_name_leave_the_parameter(tmp_path):
    model = "class Place(BaseModel):\n zip: str"
    files = {"b.py": model, "c.py": model, "a.py": "@mcp.tool()\ndef sky(\nplace: Place): # HERE"}
    check(tmp_path, files, finding("tool", "sky", ZIP))

import pytest

from tests.locate.support import check, finding, stray

PRINTS = {
    "a.py": [
        'print("Listening on port 8080") # HERE',
        'print(f"Listening on port {port:d}") # HERE',
        'print("Listening on port", port, flush=True) # HERE',
        'print("Listening on port %d" % port) # HERE',
        'print("Listening on {} {}".format(a, b)) # HERE',
        'print( # HERE\n  "Ready\\nListening "\n  "on port " + str(port))',
        'sys.stdout.write(f"Listening on port {port}\\n") # HERE',
        'basicConfig(stream=sys.stdout)\nlogger.info("Listening on port %s", port) # HERE',
        'print("Listening on port 8080") # HERE\nprint("Listening on port 9090")',
        'print(f"Listening on port {a}", file=sys.stderr)\nprint(f"Listening on port {a}") # HERE',
        'print("Listening on port 8080", file=sys.stderr)',
        'print("Listening on port 8080", file=log)',
        'logging.info("Listening on port 8080")',
        'print("Listening on port")',
        'print(f"{a} on {b}")',
        'print(f"Listening on port {a}")\nprint(f"Listening on port {b}")',
        '# print("Listening on port 8080")',
    ],
    "a.ts": [
        "console.log(`Listening on port ${config.port}`); // HERE",
        'console.info("Listening on port %d", port); // HERE',
        'console.error("Listening on port", port);',
        'console.warn("Listening on port", port);',
        'process.stderr.write("Listening on port 8080\\n");',
    ],
    "a.go": [
        'fmt.Println("Listening on port", port) // HERE',
        'fmt.Fprintf(os.Stdout, "Listening on port %d\\n", port) // HERE',
        'fmt.Fprintf(os.Stderr, "Listening on port %d\\n", port)',
        'log.Printf("Listening on port %d", port)',
        'log.SetOutput(os.Stdout)\nlog.Printf("Listening on port %d", port) // HERE',
    ],
    "a.rs": [
        'println!("Listening on port {port}"); // HERE',
        'tracing::info!("Listening on port {}", port); // HERE',
        'eprintln!("Listening on port {port}");',
    ],
    "A.java": [
        'System.out.println("Listening on port " + port); // HERE',
        'System.out.println(String.format("Listening on port %d", port)); // HERE',
        'System.out.printf("Listening on port %d%n", port); // HERE',
        'System.err.println("Listening on port " + port);',
    ],
    "A.cs": [
        'Console.WriteLine($"Listening on port {ports["a"]}"); // HERE',
        'Console.WriteLine("Listening on port {0}", port); // HERE',
        '_logger.LogInformation("Listening on port {Port}", port); // HERE',
        'Console.Error.WriteLine($"Listening on port {port}");',
    ],
}


@pytest.mark.parametrize(("path", "text"), [(p, t) for p, texts in PRINTS.items() for t in texts])
def test_print(tmp_path, path, text):
    check(tmp_path, {path: text}, stray("Listening on port 8080"))


LONG = "Starting the weather server, which reads its settings from a file and then waits a while"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (LONG, f'print("{LONG}") # HERE'),
        (f"Loaded: {LONG}.", 'print(f"Loaded: {what}.") # HERE'),
        ("2026-01-02 10:00:00 INFO app: cache is warm", 'log.info("cache is warm") # HERE'),
        ("2026-01-02 10:00:00 INFO app: cache is warm", 'log.info("warm")'),
        ("=====", 'print("=====") # HERE'),
        ("ok", 'print("ok") # HERE'),
        ("🚀 起動しました", 'print("🚀 起動しました") # HERE'),
        ("[db] (a+)+ ready", 'print("[db] (a+)+ ready") # HERE'),
        ("Error: no route to host", 'print(f"Error: {error}")'),
        ("Error: no route to host", 'print(f"Error: no route to {host}") # HERE'),
        ("Error: disk is full", 'print(f"Error: {what} is full") # HERE'),
        ("DEBUG: anything", 'print(f"DEBUG: {value}") # HERE'),
        ("anything at all", "print(message)"),
    ],
)
def test_line(tmp_path, line, code):
    check(tmp_path, {"a.py": code}, stray(line))


def test_the_name_serves_when_the_excerpt_is_cut(tmp_path):
    wanted = finding("stdout", "Server v#.# is up", excerpt='"Server v1…')
    check(tmp_path, {"a.py": 'print("Server v1.20 is up") # HERE'}, wanted)


def test_source_is_preferred_to_tests(tmp_path):
    files = {"a.py": 'print("all set") # HERE', "tests/test_a.py": 'print("all set")'}
    check(tmp_path, files, stray("all set"))

"""Quick looks at the bytes of every file, so that few need to be split into tokens."""

import re
import string

from mcp_trace.locate.lexer import DATA
from mcp_trace.locate.source import plain
from mcp_trace.locate.tree import File, Tree, positions

_QUOTES = (b'"', b"'", b"`")
_COPIES = re.compile(r"(?:^|/)(?:docs?/|(?:manifest|package|server|smithery)\.\w+$)")
"""Data here repeats what the server defines, for readers or for a registry."""
_HINTS = {
    "tool": (b"tool", b"inputschema", b"input_schema"),
    "prompt": (b"prompt",),
    "resource": (b"resource", b"uritemplate", b"mimetype"),
}
_IMPORT = re.compile(rb"\n(?:import|from|use|\} from) [^\n]{1,200}")
_IMPORT_BYTES = 8000
_LEADS_TO_NAME = re.compile(
    rb"(?i)(?:=|(?:name|uri|template)[\"']?\s*[:(]|(?-i:[A-Z_]):|url\(|(?:borrowed|from)\("
    rb"|(?:tool|prompt|resource)[\w.:<>]*+\s*+(?:\.\w++)?\((?:[^(),]*+,)?)\s*+[rf@]?\Z"
)
_CALL_END = re.compile(rb"(?i)(?:tool|prompt|resource)[\w.]*+(?:\([^\n]*\))?\(\s*+\Z")
_NAME_KEY = re.compile(rb"(?:name|uri)[\"']?[=:] ?\Z")
_STARTS_OBJECT = re.compile(rb"[\"']?:\s*\{")
_ANNOTATION = re.compile(rb"@(?:Mcp)?(?:Tool|Prompt)")
_DECORATOR = re.compile(rb"(?:@|#\[)([\w.:]++)")
_CALLED = re.compile(rb"\b(\w++)\s*+\(")

_LETTERS = re.compile(rb"[A-Za-z\x80-\xff]{2,}")
_PHRASE = re.compile(rb"[A-Za-z ]{0,80}")
_PHRASE_BYTES = (string.ascii_letters + " ").encode()
_OPENS_PRINT = re.compile(
    rb"""(?i)(?:print|log|write|echo|out\.|console|!)[\w.]*+\s*+\([^"'`]*+["'`]"""
)
_TELLING = re.compile(rb"(?<![\w\x80-\xff])(?=([A-Za-z\x80-\xff]{10,}|[A-Za-z]+\W{1,2}[A-Za-z]+))")
"""Long words, and pairs of words."""
_MAX_PHRASES = 4
_PYTHON_PRINTS = (b"print(", b"log", b"LOG", b"stdout", b"echo(")


def files_naming(tree: Tree, noun: str, name: str) -> list[File]:
    """The files that may give a `noun` this name."""
    needle = name.encode(errors="replace")
    near = tree.once(_files_near, tree, noun)
    about = tree.once(_files_about, tree, noun)
    return [
        file
        for file in near
        if (needle in file.data and _may_name(tree, file, noun, needle, file in about))
        or (file.language == "csharp" and plain(name) in tree.once(_csharp_methods, file))
    ]


def files_using(tree: Tree, noun: str, name: str, language: str, is_test: bool) -> list[File]:
    """The files that may pass a constant or function to the definition of a `noun`."""
    needle = name.encode()
    return [
        file
        for file in tree.once(_files_about, tree, noun)
        if file.language == language
        and needle in file.data
        and file.is_test == is_test
        and any(_is_passed(file, at, at + len(needle)) for at in positions(file.data, needle))
    ]


def _is_passed(file: File, start: int, end: int) -> bool:
    data = file.data
    while data[start - 1 : start] and (data[start - 1] in b"._" or chr(data[start - 1]).isalnum()):
        start -= 1
        if end - start > 200:
            return False
    before = data[max(start - 120, 0) : start]
    if file.language == "python" and data[start:end].islower() and not _CALL_END.search(before):
        return _NAME_KEY.search(before) is not None
    return data[end : end + 1] in b",).\r\n }" and bool(
        _LEADS_TO_NAME.search(before.removesuffix(b"::")) or before.endswith((b"::", b")("))
    )


def _files_about(tree: Tree, noun: str) -> dict[File, None]:
    """The files that speak of the noun, as an ordered set."""
    about: dict[File, None] = {}
    for file in tree.files():
        lowered = file.data.lower()
        if any(hint in lowered for hint in _HINTS[noun]) or noun in file.path.lower():
            about[file] = None
    return about


def _files_near(tree: Tree, noun: str) -> list[File]:
    """Those, and the files that they may take a constant or a function from."""
    about = tree.once(_files_about, tree, noun)
    heads = (b"\n" + file.data[:_IMPORT_BYTES] for file in about)
    imports = b" ".join({line for head in heads for line in _IMPORT.findall(head)})
    imported = {word.decode() for word in re.findall(rb"[\w-]+", imports)}
    folders = {file.folder for file in about}
    return [
        file
        for file in tree.files()
        if file in about
        or (
            file.language not in DATA
            and (file.folder in folders or not imported.isdisjoint(_module_names(file)))
        )
    ]


def _module_names(file: File) -> list[str]:
    """An import names a file, or the folder of an index file or a package."""
    stem = file.path.rpartition("/")[2].partition(".")[0]
    by_folder = stem in ("index", "__init__", "mod") or file.language in ("go", "csharp")
    return [file.folder.rpartition("/")[2] if by_folder else stem]


def _may_name(tree: Tree, file: File, noun: str, name: bytes, is_about: bool) -> bool:
    data = file.data
    if file.language in DATA:
        return not (_COPIES.search(file.path) or b'"jsonrpc"' in data)
    has_annotations = file.language in ("java", "js") and _ANNOTATION.search(data)
    for at in positions(data, name):
        end = at + len(name)
        following = data[end : end + 1]
        if (
            (is_about and _STARTS_OBJECT.match(data, end))
            or (has_annotations and following == b"(")
            or (following in b"(<[" and _defines_function(tree, file, at, noun, name))
            or (
                following in _QUOTES
                and data[at - 1 : at] in _QUOTES
                and _LEADS_TO_NAME.search(data[max(at - 120, 0) : at - 1])
            )
        ):
            return True
    return False


def _defines_function(tree: Tree, file: File, at: int, noun: str, name: bytes) -> bool:
    """Whether a function starts here that is decorated as a `noun`, or may be passed to one."""
    if not file.data.endswith(b"def " if file.language == "python" else b"fn ", 0, at):
        return False
    if tree.once(_is_decorated, file, noun):
        return True
    text = name.decode(errors="replace")
    return bool(tree.once(files_using, tree, noun, text, file.language, file.is_test))


def _is_decorated(file: File, noun: str) -> bool:
    return any(noun.encode() in name.lower() for name in _DECORATOR.findall(file.data))


def _csharp_methods(file: File) -> set[str]:
    if b"McpServer" not in file.data:
        return set()
    names = {plain(name.decode()) for name in _CALLED.findall(file.data)}
    return names | {name.removesuffix("async") for name in names}


def files_printing(tree: Tree, line: bytes) -> list[File]:
    """The files that may print the line. Any of its words may have come from a variable."""
    first = (_LETTERS.findall(line) or [line])[0]
    # One short word from the middle of a line would be no evidence, and is slow to rule out.
    phrases = sorted(set(_TELLING.findall(line)), key=lambda phrase: (-len(phrase), phrase))
    return [
        file
        for file in tree.once(_files_with_prints, tree)
        if _may_print(file.data, first, line, starts=True)
        or any(_may_print(file.data, phrase, line) for phrase in phrases[:_MAX_PHRASES])
    ]


def _files_with_prints(tree: Tree) -> list[File]:
    return [
        file
        for file in tree.files()
        if file.language not in DATA
        and (file.language != "python" or any(mark in file.data for mark in _PYTHON_PRINTS))
    ]


def _may_print(data: bytes, word: bytes, line: bytes, starts: bool = False) -> bool:
    """Whether the word stands in a string, among other words of the line, soon after a print."""
    for at in positions(data, word) if word in data else ():
        if starts and data[at - 1 : at].isalpha() and data[at - 2 : at - 1] != b"\\":
            continue
        tail = _PHRASE.match(data, at)
        assert tail is not None
        if not _shows(line, tail[0].rstrip()):
            continue
        before = data[max(at - 100, 0) : at]
        head = before[len(before.rstrip(_PHRASE_BYTES)) :]
        # The first letter may belong to an escape or a placeholder, as in \n and %s.
        if _shows(line, (head + tail[0])[1:].strip()) and _is_in_print(data, at):
            return True
    return False


def _is_in_print(data: bytes, at: int) -> bool:
    start = data.rfind(b"\n", max(at - 200, 0), at)
    on_line = data[start + 1 if start >= 0 else max(at - 200, 0) : at]
    if not any(quote in on_line for quote in _QUOTES):  # the inside of a text block, or code
        return any(quote in data[max(at - 600, 0) : at] for quote in (b'("""', b'(f"""', b"log(`"))
    continues = on_line.lstrip().lstrip(b"+f$ ")[:1] in _QUOTES
    return _OPENS_PRINT.search(data[max(at - 600, 0) : at] if continues else on_line) is not None


def _shows(line: bytes, phrase: bytes) -> bool:
    """Whether the line holds the phrase, or is cut inside it."""
    start = line.rfind(phrase[:8])
    return phrase in line or (start >= 0 and phrase.startswith(line[start:]))

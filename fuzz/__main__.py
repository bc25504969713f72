"""Fuzzes one parser: python -m fuzz formats|log-pair|har FOLDER [libFuzzer options]"""

import sys
from pathlib import Path

import atheris

WORDS = (
    *("null", "true", "NaN", "1e999", "-1", "[]", "{}", '""', r"\ud800", r"\u003a", r"\r", r"\n\n"),
    *('"id":1,', '"seq":0,', '"method":"ping",', '"status":401,', '"truncated":true,', "retry: "),
    *("notifications/cancelled", "tasks/get", "event: endpoint", "Content-Length", "Bearer "),
)


def main() -> None:
    with atheris.instrument_imports(include=["mcp_trace"]):
        from fuzz.targets import TARGETS
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    target, seeds = TARGETS[sys.argv[1]]
    folder = Path(sys.argv[2])
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = folder / "words.dict"
    words.write_text(
        "".join('"' + "".join(f"\\x{ord(c):02x}" for c in word) + '"\n' for word in WORDS)
    )
    options = [
        "-max_total_time=600",
        "-timeout=20",
        f"-dict={words}",
        f"-artifact_prefix={folder}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *options, *sys.argv[3:]], target)
    atheris.Fuzz()


main()

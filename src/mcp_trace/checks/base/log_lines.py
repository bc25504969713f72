"""Tells the output of a logger from that of a print statement."""

import re
from typing import Final

_COLOUR: Final = re.compile(r"\x1b\[[0-9;]*m")
_LEVELS: Final = (
    "trace|verbose|debug|info|notice|warn|warning|error|fatal|critical|severe"
    "|trce|dbug|debu|dbg|inf|wrn|erro|crit|fail"
)
_FORMS: Final = (
    r"^\W{0,3}(?:\d{1,4}[-/]\d\d?[-/]\d\d|\d\d?:\d\d:\d\d|1\d{9})",  # A time comes first.
    r"^(?:\w{3},? {1,2}){1,2}\d\d?,? .{0,10}\d\d:\d\d:\d\d",  # It starts with a day or a month.
    r"^[IWEF]\d{4} \d\d:",  # The style of glog.
    rf"^.{{0,60}}\b(?:{_LEVELS.upper()})\b",
    rf"(?i:^\W{{0,3}}(?:{_LEVELS})\s*[:|\]-]|\blevel=\w)",
    r"^SLF4J\b| \+\d+m?s$",  # Java's logging facade, and Node's `debug`.
    r"^\s*[\u2500-\u259f]",  # A banner or a table is drawn with these.
    r"^\[[\w .:/@-]{1,40}\]:? \S",  # The logger's name comes first.
    r"^\s+\S|^Traceback \(|^[\w.]*(?:Error|Exception): ",  # It continues an entry.
)
_LOG_LINE: Final = re.compile("|".join(_FORMS))
_LOG_MEMBERS: Final = frozenset(
    {"level", "levelname", "severity", "lvl", "msg", "logger", "time", "timestamp", "ts", "@t"}
    | {"message", "event"}
)


def is_log_line(payload: object) -> bool:
    if type(payload) is dict:
        return not _LOG_MEMBERS.isdisjoint(key.lower() for key in payload)
    return type(payload) is str and bool(_LOG_LINE.search(_COLOUR.sub("", payload[:400])))

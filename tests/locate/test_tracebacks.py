"""A crash that names no tool goes to the line that its traceback quotes."""

from dataclasses import replace

import pytest

from tests.locate.support import check, finding

PYTHON = [
    "Traceback (most recent call last):",
    '  File "/home/runner/work/app/src/server.py", line 2, in <module>',
    "    import missing",
    '  File "/usr/lib/python3/site-packages/src/server.py", line 1, in <module>',
    "    import os",
    "ModuleNotFoundError: No module named 'missing'",
]
NODE = ["file:///home/runner/work/app/index.js:2", "start();", "^", "", "ReferenceError: start"]


@pytest.mark.parametrize(
    ("stderr", "files"),
    [
        (PYTHON, {"src/server.py": "import os\nimport missing HERE\n"}),
        (PYTHON, {"src/server.py": "import os\nimport sys\n"}),
        (PYTHON, {"other/server.py": "import os\nimport missing\n"}),
        (NODE, {"index.js": "// The entry.\nstart(); HERE\n"}),
    ],
)
def test_only_the_users_own_quoted_line_is_taken(tmp_path, stderr, files):
    check(tmp_path, files, replace(finding("method", "initialize"), stderr=stderr))

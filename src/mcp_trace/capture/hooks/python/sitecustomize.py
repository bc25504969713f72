"""Python runs this as it starts, because `mcp-trace run` put its folder on PYTHONPATH.

Any Python that the tests start gets here, even 2.7, so this file keeps to the oldest syntax.
"""

import os
import sys

PACKAGE = "_mcp_trace_hooks"
FOLDER = os.path.dirname(os.path.abspath(__file__))

sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]

if sys.version_info[:2] >= (3, 10):  # noqa: UP036
    from importlib import import_module, machinery, util

    class Loader(machinery.SourceFileLoader):
        def get_code(self, fullname):  # type: ignore[no-untyped-def]
            # Coverage tools leave out code whose file name is in angle brackets.
            return compile(self.get_data(self.path), "<" + fullname + ">", "exec")

    sys.path_importer_cache[FOLDER] = machinery.FileFinder(FOLDER, (Loader, [".py"]))
    spec = machinery.ModuleSpec(PACKAGE, None)
    spec.submodule_search_locations = [FOLDER]
    sys.modules[PACKAGE] = util.module_from_spec(spec)
    import_module(PACKAGE + ".on_import").install()

# This file hides the user's own sitecustomize, so run that one in its place.
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    sys.modules[__name__] = this
    if getattr(error, "name", __name__) != __name__:
        raise

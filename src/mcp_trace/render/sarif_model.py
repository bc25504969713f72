"""sarif-om's classes, each loaded when first used, and their JSON form."""

import re
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any


def __getattr__(name: str) -> Any:
    if not name[0].isupper():
        raise AttributeError(name)
    return _load(name)


@cache
def _load(name: str) -> Any:
    """Importing `sarif_om` builds 52 classes, of which a report needs a quarter.

    Each stands alone in a module named after it, so that module is run without the package.
    """
    package = find_spec("sarif_om")
    module_name = "sarif_om." + re.sub("[A-Z]", r"_\g<0>", name).lower()
    spec = package and PathFinder.find_spec(module_name, package.submodule_search_locations)
    if spec is None or spec.loader is None:
        return getattr(import_module("sarif_om"), name)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)


def members(node: Any) -> dict[str, Any]:
    """The members that were set, under their JSON names."""
    values = vars(node)
    return {
        json_name: values[name]
        for name, json_name, default in _fields(node.__class__)
        if values[name] != default
    }


@cache
def _fields(kind: Any) -> list[tuple[str, str, object]]:
    fields = []
    for field in kind.__attrs_attrs__:
        default = field.default.factory() if hasattr(field.default, "factory") else field.default
        # A result without a level would inherit its rule's, so even the default is written.
        default = None if field.name == "level" else default
        fields.append((field.name, field.metadata["schema_property_name"], default))
    return fields

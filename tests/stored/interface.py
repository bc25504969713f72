"""Lists what the installed product offers to programs and workflows, one fact a line.

A release stores this list in its folder as `interface.json`. Later releases may add facts, and
must keep the stored ones.
"""

import dataclasses
import inspect
import json
import typing

import typer
import yaml

import mcp_trace
from mcp_trace import catalog
from mcp_trace.cli.app import build_app


def interface(root):
    """`root` is the checkout, which holds the two actions and the config's schema."""
    return {
        "commands": sorted(commands()),
        "actions": sorted([*action(root, "action.yml"), *action(root, "setup/action.yml")]),
        "config": sorted(config(root)),
        "python": sorted(python_names()),
        "checks": sorted({name for rule in catalog.rules() for name in rule.checks}),
        "clauses": sorted(clause.key for clause in catalog.every_clause()),
    }


def commands():
    app = typer.main.get_command(build_app())
    for name, command in {"mcp-trace": app, **app.commands}.items():
        yield f"{name} requires {[p.opts[0] for p in command.params if p.required]}"
        for p in command.params:
            if p.param_type_name == "argument":
                yield f"{name} takes {'many arguments' if p.nargs == -1 else 'one argument'}"
                continue
            kind = "switch" if p.is_flag else "repeatable value" if p.multiple else "value"
            for flag in (*p.opts, *p.secondary_opts):
                yield f"{name} {flag}: {kind}, default {p.default!r}"


def action(root, path):
    document = yaml.safe_load((root / path).read_text("utf-8"))
    inputs = document["inputs"]
    yield f"{path} requires {[name for name in inputs if inputs[name].get('required')]}"
    yield from (f"{path} input {name}, default {inputs[name].get('default')!r}" for name in inputs)
    yield from (f"{path} output {name}" for name in document["outputs"])


def config(root):
    schema = json.loads((root / "docs/schemas/config.json").read_text("utf-8"))
    for key, member in schema["properties"].items():
        yield key
        if "default" in member:
            yield f"{key}, default {member['default']!r}"
        yield from (f"{key} may be {choice}" for choice in member.get("enum", ()))
        for form in member.get("anyOf", [member]):
            yield f"{key} takes {form['type']}"


def python_names():
    for name in mcp_trace.__all__:
        yield name
        if inspect.isfunction(value := getattr(mcp_trace, name)):
            yield from signature(name, value)
    yield from (f"UsageError is a {base.__name__}" for base in mcp_trace.UsageError.__mro__)
    for kind in classes_in(mcp_trace.Report):
        name = f"{kind.__module__}.{kind.__name__}"
        yield from signature(name, kind)
        yield from (f"{name}.{field.name}: dataclass field" for field in dataclasses.fields(kind))
        for member, value in vars(kind).items():
            if isinstance(value, property):
                yield f"{name}.{member}: property"
            elif inspect.isfunction(value) and (member[0] != "_" or member == "__str__"):
                yield from signature(f"{name}.{member}", value)


def classes_in(annotation):
    """The dataclasses in a type, and in the types of their fields."""
    if dataclasses.is_dataclass(annotation):
        held = typing.get_type_hints(annotation).values()
        return {annotation}.union(*map(classes_in, held))
    return set().union(*map(classes_in, typing.get_args(annotation)))


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    yield f"{name}() requires {required}"
    for position, p in enumerate(parameters):
        kind = f"position {position}" if p.kind == p.POSITIONAL_OR_KEYWORD else p.kind.description
        default = "" if p.default is p.empty else f", default {p.default!r}"
        yield f"{name}() takes {p.name}: {kind}{default}"

"""Seeded changes to a JSON value."""

import copy

VALUES = [None, True, 0, -1, 2, 0.5, 60000.0, 10**400, "", "text", "\ud83d", [], ["a"], [1], {}]
VALUES += [{"a": 1}, [{}], "object", "url", "array", "image", "resource_link", "user", ["a"] * 101]


def places(value):
    """Each container inside a value, with one of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(value, random, names):
    """A copy with one member removed, replaced, or added under one of `names`."""
    value = copy.deepcopy(value)
    holder, key = random.choice(list(places(value)))
    new, roll = copy.deepcopy(random.choice(VALUES)), random.random()
    if roll < 0.2 and holder is not value:
        del holder[key]
    elif roll < 0.6 and isinstance(holder[key], dict):
        holder[key][random.choice(names)] = new
    else:
        holder[key] = new
    return value

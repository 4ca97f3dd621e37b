"""Prints the Python package's public names, with their parameters."""

import dataclasses
import inspect

import uvsplat


def show(name, thing):
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        name += str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
    assert thing is None or thing.__doc__, f"{name} has no docstring"
    print(name)


for name in (name for name in vars(uvsplat) if not name.startswith("_")):
    thing = getattr(uvsplat, name)
    show(f"uvsplat.{name}", thing)
    if not inspect.isclass(thing):
        continue
    members = dict(vars(thing))
    if dataclasses.is_dataclass(thing):
        members.update(dict.fromkeys(field.name for field in dataclasses.fields(thing)))
    elif "__init__" in members:
        members["__init__"].__doc__ = thing.__doc__
        show(f"uvsplat.{name}", members["__init__"])
    for member in (member for member in members if not member.startswith("_")):
        show(f"uvsplat.{name}.{member}", members[member])

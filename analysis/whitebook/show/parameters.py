"""A notebook's parameters, as papermill gives them."""

import ast
from typing import Any

from IPython.core.getipython import get_ipython

from whitebook.common import InputError
from whitebook.study.profile import parse_yaml


def injected() -> list[str]:
    """The names that papermill has set."""
    shell = get_ipython()
    history = shell.user_ns.get("In", []) if shell else []
    cells = [ast.parse(cell) for cell in history if cell.startswith("# Parameters\n")]
    names = (node for cell in cells for node in ast.walk(cell) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def reject_unknown(known: tuple[str, ...]) -> None:
    """Fail on a parameter that the notebook does not have; papermill itself only warns."""
    for name in injected():
        if name not in known:
            raise InputError(f"unknown parameter {name}; there are {', '.join(known)}")


def typed(name: str, value: Any, kind: type, wanted: str) -> Any:
    """Check a parameter. papermill's -p passes lists and mappings as text, so those are parsed."""
    if isinstance(value, str) and kind is not str:
        value = parse_yaml(value, f"parameter {name}")
        if kind is list and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
    if value is not None and type(value) is not kind:
        raise InputError(f"parameter {name} must be {wanted}, got {value!r}")
    return value

"""The first call of every notebook: check its parameters, and open the results it draws from."""

import ast
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython

from whitebook.common import InputError
from whitebook.study.profile import load_profile, parse_yaml
from whitebook.study.results import Stored

if TYPE_CHECKING:
    from whitebook.study.study import Study

PARAMETERS = ("profile", "overrides", "models", "seed", "results")

# Libraries that import tqdm.auto ask for ipywidgets, which the text bars here do not need.
warnings.filterwarnings("ignore", "IProgress not found")


def reject_unknown(known: tuple[str, ...]) -> None:
    """Fail on a parameter that the notebook does not have; papermill itself only warns."""
    shell = get_ipython()
    for cell in shell.user_ns.get("In", []) if shell else []:
        if cell.startswith("# Parameters\n"):
            for node in ast.walk(ast.parse(cell)):
                assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
                if assigned and (name := ast.unparse(node)) not in known:
                    raise InputError(f"unknown parameter {name}; there are {', '.join(known)}")


def _typed(name: str, value: Any, kind: type, wanted: str) -> Any:
    """papermill's -p passes lists and mappings as text, so those are parsed."""
    if isinstance(value, str) and kind is not str:
        value = parse_yaml(value, f"parameter {name}")
        if kind is list and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
    if value is not None and type(value) is not kind:
        raise InputError(f"parameter {name} must be {wanted}, got {value!r}")
    return value


def open_study(
    profile: Any, overrides: Any, models: Any, seed: Any, results: Any
) -> "Study | Stored":
    """The tables of a stored run if ``results`` names one; else of ``profile``, on demand."""
    reject_unknown(PARAMETERS)
    profile = _typed("profile", profile, str, "a profile's name or a YAML file")
    results = _typed("results", results, str, "a folder")
    changes = dict(_typed("overrides", overrides, dict, "a mapping of keys to values") or {})
    models = _typed("models", models, list, "a list of models")
    seed = _typed("seed", seed, int, "a whole number")
    changes |= {k: value for k, value in (("models", models), ("seed", seed)) if value is not None}
    if results:
        if changes or profile not in (None, "quick"):
            raise InputError(
                "parameter results names a finished run, which profile, overrides, models and "
                'seed cannot change. Set results to "" to compute with them'
            )
        return Stored(Path(results))
    settings = load_profile(profile or "quick", changes)

    from whitebook.study.study import Study

    return Study(settings)

"""What a sweep's runs are filed under: all the code and values that can change their results."""

import hashlib
import json
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

from numpy.typing import ArrayLike

from baselines.experiments.provenance import versions
from baselines.experiments.shipping import users_code
from baselines.storage import Json, plain_data
from rover_envs.toolkit import Reach, registrations

Cell = dict[str, Json]
"""The settings of one point of a sweep."""
Function = Callable[[Cell, list[int]], Mapping[str, ArrayLike]]
"""From a cell and some seeds to arrays by name, each with a row per seed."""


class Code(NamedTuple):
    """What workers must have exactly as it is here."""

    function: Function
    cells: dict[str, Cell]  # by digest, those that hold or name code
    ids: dict[str, tuple[str, dict[str, Json]]]  # the user's own, each with its base and settings


def name_of(code: object) -> str:
    """What messages and headers call a function or another callable."""
    return getattr(code, "__name__", type(code).__name__)


def without_code(cell: Cell) -> Cell:
    """The cell as JSON data, with each function or rule as "<its name>"."""
    return plain_data("cell", cell, lambda _, each: f"<{name_of(each)}>")


def identify(function: Function, cells: list[Cell]) -> tuple[list[str], dict[str, Json], Code]:
    """Work out where a sweep's runs belong.

    Args:
        function: The sweep's.
        cells: As `plain_data` gives them.

    Returns:
        Each cell's digest, the header of each digest's runs, and the code behind them.
    """
    name, own_ids = name_of(function), registrations()
    reach = _reach(name, function)
    shared = {"function": f"{name} {reach.digest}", "versions": versions()}
    digests, origins, code = [], {}, Code(function, {}, {})
    for cell in cells:
        settings = sorted(cell.items())  # only the order of a cell's own keys has no meaning
        own = _reach("a cell", settings)
        texts, builds_ids = reach.texts | own.texts, bool(reach.modules)
        ids = {
            each: own_ids[each] for each in sorted(own_ids) if _is_named(each, texts, builds_ids)
        }
        key = own.digest + (_reach("a registered id", ids).digest if ids else "")
        digests.append(hashlib.sha256(json.dumps([shared, key]).encode()).hexdigest()[:24])
        described = without_code(cell)
        origins[digests[-1]] = shared | {"cell": described, "key": key}
        code.ids.update(ids)
        if described != cell or own.modules:
            code.cells[digests[-1]] = cell
    return digests, origins, code


def _is_named(env_id: str, texts: set[str], in_pieces: bool) -> bool:
    """A user's function may put an id together, as in f"{task}_v0"."""
    pieces = filter(None, (text.strip("_") for text in texts)) if in_pieces else ()
    return env_id in texts or any(f"_{piece}" in f"_{env_id}" for piece in pieces)


def _reach(what: str, value: object) -> Reach:
    reach = users_code(value)
    if reach.unreadable:
        warnings.warn(
            f"these runs will not be resumed: {what} reaches {reach.unreadable[0]}, "
            "whose changes cannot be seen",
            stacklevel=4,
        )
    return reach

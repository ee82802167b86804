"""A sweep's cells, and what the code in them is called."""

import re
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import partial

from numpy.typing import ArrayLike

from baselines.experiments.shipping import Loaded
from baselines.storage import Json, plain_data

Cell = dict[str, Json]
"""The settings of one point of a sweep."""
Function = Callable[[Cell, list[int]], Mapping[str, ArrayLike]]
"""From a cell and some seeds to arrays by name, each with a row per seed."""

FUNCTION_LABEL = re.compile(r"<(\w+) #[0-9a-f]{8}>")
"""The label of a function that has a name of its own, unlike a lambda, a closure or an object."""


def checked_cell(cell: Mapping[str, object]) -> Cell:
    """A copy that holds only JSON data and code."""
    return plain_data("cell", dict(cell), lambda _, code: code)


def labelled(cell: Cell) -> Cell:
    """The cell as JSON data, with each function or rule as "<its name #its digest>"."""
    return plain_data("cell", cell, lambda _, code: f"<{name_of(code)} #{Loaded(code).digest[:8]}>")


def name_of(code: object) -> str:
    """A function's name. An object is called by its class and its function: "Batched(shaped)"."""
    if hasattr(code, "__qualname__"):
        return str(code.__qualname__).replace("<locals>.", "").replace("<lambda>", "lambda()")
    wrapped = vars(code).values() if is_dataclass(code) and hasattr(code, "__dict__") else ()
    function = code.func if isinstance(code, partial) else next(filter(callable, wrapped), None)
    return f"{type(code).__name__}({name_of(function) if function else ''})"

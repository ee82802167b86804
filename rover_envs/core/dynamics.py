"""What a `dynamics` function has in both domains: variables to change, and random numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rover_envs.core.jit import Kernel
from rover_envs.core.rng import as_uniform, random_word_at
from rover_envs.core.user_code import name_of
from rover_envs.core.validation import bounded_array, known_keys, one_or_more, real_array, whole
from rover_envs.core.variables import LARGEST_VARIABLE

_SHAPE = one_or_more(whole(0))


class Draws:
    """Random numbers for one call of `dynamics`.

    A world's numbers follow from its seed, its episode, the step and how many were drawn before in
    this call. They change no other luck, such as later maps, and a step that is taken again gets
    the same ones.
    """

    __slots__ = ("_n_drawn", "_steps", "_streams")

    def __init__(self, streams: np.ndarray, steps: np.ndarray) -> None:
        self._streams = streams
        self._steps = steps
        self._n_drawn = 0

    def uniform(self, shape: int | Sequence[int] = ()) -> np.ndarray:
        """Numbers from 0 up to 1.

        Args:
            shape: That of one world's numbers.

        Returns:
            (worlds, *shape).
        """
        lengths = np.atleast_1d(_SHAPE("shape", shape)).tolist()
        numbers = np.empty((len(self._steps), math.prod(lengths)))
        _DRAW.run(self._streams, self._steps.copy(), self._n_drawn, numbers)
        self._n_drawn += numbers.shape[1]
        return numbers.reshape(len(numbers), *lengths)

    def normal(self, shape: int | Sequence[int] = ()) -> np.ndarray:
        """Normal numbers with a mean of 0 and a standard deviation of 1.

        Args:
            shape: That of one world's numbers.

        Returns:
            (worlds, *shape).
        """
        radius = np.sqrt(-2 * np.log1p(-self.uniform(shape)))
        return radius * np.cos(2 * np.pi * self.uniform(shape))


def _draw(streams: np.ndarray, steps: np.ndarray, n_drawn: int, out: np.ndarray) -> None:
    """The stream gives a key and is not advanced, so there is nothing to undo."""
    for world in range(len(out)):
        stream = streams[world]
        key = random_word_at(stream[1] ^ stream[2], stream[3])
        key = random_word_at(key, np.uint64(steps[world]))
        for number in range(out.shape[1]):
            out[world, number] = as_uniform(random_word_at(key, np.uint64(n_drawn + number + 1)))


def written_by(function: object, name: str) -> str:
    """What an error calls something that `dynamics` has changed."""
    return f"after dynamics {name_of(function)}, {name}"


def refuse_result(function: object, result: object, handed_out: Iterable[object]) -> None:
    """A lambda may return an array that it changed in place. Any other would be dropped."""
    if isinstance(result, dict | np.ndarray) and not any(result is each for each in handed_out):
        raise TypeError(
            f"dynamics {name_of(function)} must change its argument, not return a result"
        )


def take_back_variables(
    function: object,
    changed: Mapping[str, object],
    own: Mapping[str, np.ndarray],
    advanced: np.ndarray,
) -> None:
    """Write `changed` into `own`, in the worlds of a mask. If this raises, undo the step."""
    if not isinstance(changed, dict) or changed.keys() != own.keys():
        known_keys("variable", changed, own)
        if missing := own.keys() - changed.keys():
            raise ValueError(written_by(function, f"variables lacks {min(missing)!r}"))
    for name, array in own.items():
        place = written_by(function, f"variables[{name!r}]")
        given = np.array(real_array(place, changed[name], array.shape), np.float64, order="C")
        rows = len(array), -1
        if _KEEP.run(given.reshape(rows), advanced, array.reshape(rows)):
            bounded_array(place, array, array.shape, -LARGEST_VARIABLE, LARGEST_VARIABLE)


def _keep(given: np.ndarray, advanced: np.ndarray, own: np.ndarray) -> bool:
    """Says whether any entry is out of range."""
    invalid = False
    for world in range(np.uint64(len(own))):
        for index in range(np.uint64(own.shape[1] if advanced[world] else 0)):
            own[world, index] = given[world, index]
            invalid |= not abs(given[world, index]) <= LARGEST_VARIABLE
    return invalid


_DRAW = Kernel(_draw)
_KEEP = Kernel(_keep)

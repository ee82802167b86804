"""Carries a user's own ids and functions to other processes, which never defined them."""

from collections.abc import Callable
from typing import Self

import cloudpickle

from rover_envs.api.registry import register, registrations


class PortableId(str):
    """An id that, pickled and loaded elsewhere, registers itself there as it then stood here."""

    def __reduce__(self) -> tuple[Callable[..., str], tuple[str, bytes]]:
        return _loaded, (str(self), cloudpickle.dumps(registrations().get(self)))

    def __deepcopy__(self, memo: object) -> Self:
        return self


class PortableSettings(dict[str, object]):
    """Settings that plain pickle can store, even with a lambda among them."""

    def __reduce__(self) -> tuple[Callable[..., object], tuple[bytes]]:
        return _loaded_settings, (cloudpickle.dumps(dict(self)),)


def _loaded_settings(pickled: bytes) -> PortableSettings:
    return PortableSettings(cloudpickle.loads(pickled))


def _loaded(env_id: str, pickled: bytes) -> PortableId:
    if registration := cloudpickle.loads(pickled):
        base, settings = registration
        register(env_id, base, **settings)
    return PortableId(env_id)

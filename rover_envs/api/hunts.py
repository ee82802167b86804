"""The predator/prey ids. Each is only its settings, so listing them does not import the domain."""

from typing import Literal, TypeAlias

PredatorPreyId: TypeAlias = Literal["predator_prey_v0", "predator_prey_v1"]

HUNTS: dict[PredatorPreyId, dict[str, object]] = {
    "predator_prey_v0": {},
    "predator_prey_v1": {"max_cycles": 100, "collision_penalty": 0.0025},
}

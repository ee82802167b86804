"""Worlds that are laid out by hand."""

from rover_envs import make_batch

STAY, NORTH, SOUTH, EAST, WEST = range(5)


def scene(predators, prey=((15, 15),), n_worlds=1, seed=0, **settings):
    """A batch that was just reset to this layout. The prey stand still unless told otherwise."""
    counts = {"n_predators": len(predators), "n_prey": len(prey), "prey_move_probability": 0}
    batch = make_batch("predator_prey_v0", n_worlds, **counts | settings)
    layout = {"predator_positions": predators, "prey_positions": prey}
    batch.reset(seed=seed, options={"layout": layout})
    return batch


def step(batch, *actions):
    """The same actions in every world; all stay if none are given."""
    return batch.step([actions or [STAY] * len(batch.agents)] * batch.n_worlds)


def cells(batch, world=0):
    return list(map(tuple, batch.positions()[world].tolist()))

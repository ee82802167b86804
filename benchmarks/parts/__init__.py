"""Each module has a generator `figures`. Their order here is that of the rows in the tables."""

PARTS = (
    "rovers",
    "predator_prey",
    "hunts",
    "vector",
    "trainers",
    "collection",
    "scenarios",
    "rewards",
    "snapshots",
    "open_teams",
    "extras",
    "jax_env",
    "learners",
    "start_up",
    "memory",
    "earlier",
)

"""Named arguments for `train`, with the paper's learner. docs/reproduction.md has the evidence."""

from baselines.storage import Json

PRESETS: dict[str, dict[str, Json]] = {
    # The paper's "5 units" read as a distance, and stored scores that fade.
    "paper-ordering": {"min_sq_distance": 25, "options": {"score_decay": 0.2}},
}
"""Keyword arguments of `train`, by name."""

"""The figures of both papers, and the studies behind the docs: `python -m baselines.reproduce`."""

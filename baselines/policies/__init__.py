"""Trained policies: the shape of a network, its compiled form, and teams that can be saved."""

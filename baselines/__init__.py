"""Learners and scripted policies, built on the public API of the environments."""

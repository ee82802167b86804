"""Captures, what they pay, and the measures of an episode."""

"""The rover domain."""

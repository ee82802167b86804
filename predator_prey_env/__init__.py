"""Grid predator/prey with range-limited messages."""

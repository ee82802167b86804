"""From visits to objectives and rewards."""

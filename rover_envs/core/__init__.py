"""What both domains stand on: compilation, random streams, checks and the batch contract."""

"""Running experiments, and turning their results into statistics and pictures."""

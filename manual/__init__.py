"""What builds the docs site, and writes the pages that come from the code."""

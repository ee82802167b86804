"""The interfaces that users call, written once for both domains."""

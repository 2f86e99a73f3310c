"""The `lmkit` command."""

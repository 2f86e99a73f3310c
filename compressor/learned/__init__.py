"""The `learned` method: the PLM, plus word and pair scores learned from pairs."""

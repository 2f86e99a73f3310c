"""Model files: ARPA text and KenLM's probing binary."""

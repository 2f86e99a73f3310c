"""How the shipped models are made from the data folder. Only `make models` runs this, with the `train` extra."""

"""One module for each family, with its `CASES`. Run them with `python -m bench.speed`."""

"""Statistical studies. Run each with `python -m bench.studies.NAME --data FOLDER`."""

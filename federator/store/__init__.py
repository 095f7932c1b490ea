"""`fleet.db`: the core's records in SQLite, and the migrations from earlier versions."""

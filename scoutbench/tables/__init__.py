"""Data tables: immutable Parquet files listed in the state, how they load and how they are read."""

"""One run: the `Run` that a notebook sees, and the supervisor around it."""

"""Unattended operation: what is due, the tick that runs it, and the loop around the tick."""

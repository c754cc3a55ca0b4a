"""The analysis toolkit: pure functions, frames in and frames out. Each is also `sb.NAME`."""

__all__: list[str] = []

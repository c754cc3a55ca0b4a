"""A table's measure by bucket and segment.

`question` is what is asked and `buckets` the calendar. `totals` computes and caches what the rows
of each bucket add up to, `grid` completes that into a series, and `drivers` compares two windows.
"""

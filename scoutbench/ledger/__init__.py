"""The rules of the state: what a run may read, and how its outcome is applied.

Functions here take an open `Db`, so that a caller decides what commits together. They work alike
on the workspace's store and on a private one in memory.
"""

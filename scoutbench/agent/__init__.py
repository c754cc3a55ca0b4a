"""Language models: a scout that is only a SKILL.md, a notebook's questions, and the trial judge.

Only `client` knows pydantic-ai, so the rest imports without the `agent` extra.
"""

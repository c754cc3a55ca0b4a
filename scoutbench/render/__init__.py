"""Turning records into HTML, Markdown, SVG and CSV. Whatever comes from data stays text.

`html` has the small parts and the page shell, `tables` and `reports` build on them, `markdown`
makes untrusted Markdown safe, and `charts` draws specs.
"""

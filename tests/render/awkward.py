"""Text made of the pieces that mean something in one output or another."""

from hypothesis import strategies as st

PIECES = [
    *"<>&\"'`*_~|#$=+-!\\[](){}@.:\n ",
    *("```", "\n\n", "    ", "1. ", "- ", "---", "**", "&amp;", "&#60;", "<!--", "{{ 7 }}"),
    *("<b>", "</td>", "<script>", "<img src=x>", "![a](https://x.example/a.png)"),
    *("[a](https://x.example)", "[a](javascript:b)", "<https://x.example>", "[a]: b"),
    *("@channel", "@everyone", "<!here>", "<@U1>", "<#C1>", "www.x.example", "a", "é", "😀"),
]
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)

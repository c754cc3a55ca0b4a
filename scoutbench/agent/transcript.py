"""A conversation as cell outputs, so that the executed notebook is the run's transcript."""

from html import escape

from IPython import get_ipython
from IPython.display import display

MAX_SHOWN = 60_000


def show(heading: str, text: str, *, folded: bool = False) -> None:
    """Everything is shown as text: a model's Markdown could load a remote image."""
    if get_ipython() is None or not text:
        return
    text = text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}\n[…]"
    html = (
        f'<details class="mathjax_ignore tex2jax_ignore"{"" if folded else " open"}>'
        f'<summary style="display:list-item;cursor:pointer"><b>{escape(heading)}</b></summary>'
        f'<pre style="white-space:pre-wrap;margin:.3em 0 .6em 1.2em">{escape(text)}</pre></details>'
    )
    display({"text/plain": f"{heading}\n{text}", "text/html": html}, raw=True)

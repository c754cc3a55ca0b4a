"""Texts as unit vectors, by their words or by an embedding model, and clusters of those."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoutbench.errors import InvalidError, RefusedError, import_extra

MODEL = "Xenova/all-MiniLM-L6-v2"
Embed = bool | str | Path | Callable[[list[str]], Any]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|\b([^\W\d_{_UNSPACED}]{{2,30}})\b")
_MASKED = re.compile(r"\[(?:email|card|token)\]|https?://\S+|['’]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s|ly)$")
_COMMON = """
a about after again all also am an and any anything are as at be because been before being but by
can cant could did didnt do does doesnt doing dont for from get got had has hasnt have havent having
he hello help her here hey hi him his how if im in into is isnt it its ive just know let like me
might more much my need no not of on or our please really she should so some something tell than
thank thanks that the their them then there these they this those to too us very want was way we
were what whats when where which while who why will with wont would you your
"""
_STOP_WORDS = frozenset(_COMMON.split())


def words(text: str) -> list[str]:
    """The words that carry meaning. Scripts without spaces give pairs of characters."""
    found = (pair or word for pair, word in _WORD.findall(_MASKED.sub("", text.lower())))
    return [word for word in found if word not in _STOP_WORDS]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return _ENDING.sub("", word)


def lexical(texts: list[str]) -> Any:
    """A sparse matrix of stems and pairs of stems, the rarer ones weighing more."""
    from scipy.sparse import csr_array, diags_array

    stems = [[stem(word) for word in words(text)] for text in texts]
    terms = [dict.fromkeys([*row, *map(" ".join, pairwise(row))]) for row in stems]
    usage = Counter(term for row in terms for term in row)
    place = {term: index for index, term in enumerate(usage)}
    counts = np.fromiter(usage.values(), float, len(usage))
    # The root keeps a theme's own, frequent words from being drowned by incidental rare ones.
    weights = np.sqrt(np.log1p(len(texts) / counts)) * np.where(counts > 1, 1, 0.5)
    weights *= [0.5 if " " in term else 1 for term in usage]
    columns = np.array([place[term] for row in terms for term in row], int)
    starts = np.cumsum([0, *map(len, terms)])
    matrix = csr_array((weights[columns], columns, starts), (len(texts), max(len(usage), 1)))
    return diags_array(1 / np.sqrt((matrix * matrix).sum(axis=1) + 1e-12)) @ matrix


def embedded(texts: list[str], embed: Embed) -> NDArray[np.float32]:
    if callable(embed):
        rows = embed(texts)
    else:
        rows = _model(MODEL if embed is True else embed).embed(texts, batch_size=16)
    matrix = np.array(list(rows), np.float32)
    if matrix.ndim != 2 or len(matrix) != len(texts) or not np.isfinite(matrix).all():
        raise InvalidError("`embed` must return one vector of finite numbers for each text.")
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-12
    return matrix


@cache
def _model(name: str | Path) -> Any:
    """A model that fastembed lists, or a mean-pooled ONNX export on the hub or in a folder."""
    models = import_extra("fastembed", "embeddings").TextEmbedding
    kinds = import_extra("fastembed.common.model_description", "embeddings")
    title = str(name)
    if title.lower() not in {model["model"].lower() for model in models.list_supported_models()}:
        source = kinds.ModelSource(hf=title)
        models.add_custom_model(title, kinds.PoolingType.MEAN, True, source, dim=0)
    try:
        return models(title, specific_model_path=title if isinstance(name, Path) else None)
    except Exception as error:  # fastembed, the hub and onnxruntime each have their own
        raise RefusedError(
            f"The embedding model {title!r} could not be loaded: {error} "
            "Pass a folder that holds one as `embed=Path(...)`, or leave `embed` out."
        ) from error


def clusters(vectors: Any, core: NDArray[np.intp], similarity: float) -> NDArray[np.intp]:
    """A cluster number for each row, or -1. Clusters join while alike on average.

    That takes memory by the square, so it is done for the rows `core`; each other row then joins
    the cluster that it is most like, by the same measure.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.sparse import csr_array
    from scipy.spatial.distance import squareform

    labels = np.full(vectors.shape[0], -1)
    labels[core] = 0
    if len(core) > 1:
        alike = squareform(_dense(vectors[core] @ vectors[core].T), checks=False)
        tree = linkage(np.maximum(1 - alike, 0), "average")
        labels[core] = fcluster(tree, 1 - similarity, "distance") - 1
    own = labels[core]
    centres = csr_array((1 / np.bincount(own)[own], (own, np.arange(len(core))))) @ vectors[core]
    others = np.flatnonzero(labels < 0)
    for start in range(0, len(others), 2000):
        rows = others[start : start + 2000]
        alike = _dense(vectors[rows] @ centres.T)
        labels[rows] = np.where(alike.max(axis=1) >= similarity, alike.argmax(axis=1), -1)
    return labels


def typicality(vectors: Any) -> NDArray[np.float64]:
    """How close each row is to the middle of them all."""
    return np.asarray(vectors @ vectors.mean(axis=0)).ravel()


def _dense(matrix: Any) -> Any:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()

"""Writing parameters as Python source that gives back exactly the values given."""

import keyword
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from zoneinfo import ZoneInfo

from papermill.translators import PythonTranslator

from scoutbench.errors import InvalidError

# Spelt so, the injected cell adds no name to the notebook beside the parameters.
_DATETIME = "__import__('datetime')"


class ExactTranslator(PythonTranslator):  # type: ignore[misc]
    """papermill's own turns dates, tuples and the keys of a dict into text."""

    @classmethod
    def codify(cls, parameters: dict[str, Any], comment: str = "Parameters") -> str:
        lines = [cls.comment(comment)]
        for name, value in parameters.items():
            if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
                raise InvalidError(f"{name!r} cannot name a parameter. Use a Python identifier.")
            try:
                lines.append(cls.assign(name, cls.translate(value)))
            except TypeError as error:
                raise InvalidError(
                    f"The parameter {name!r} holds a {error}. "
                    "Use text, numbers, times, and lists or dicts of them."
                ) from None
        return "\n".join(lines) + "\n"

    @classmethod
    def translate(cls, value: Any) -> str:
        match value:
            case None | bool() | bytes():
                return repr(value)
            case str():
                return str.__repr__(value)
            case int():
                return int.__repr__(value)
            case float():
                return str(cls.translate_float(float(value)))
            case dict():
                pairs = (f"{cls.translate(k)}: {cls.translate(v)}" for k, v in value.items())
                return f"{{{', '.join(pairs)}}}"
            case list():
                return f"[{', '.join(map(cls.translate, value))}]"
            case tuple():
                return f"({', '.join(map(cls.translate, value))}{',' * (len(value) == 1)})"
            case set() | frozenset():
                return f"{type(value).__name__}({cls.translate(list(value))})"
            case datetime(tzinfo=ZoneInfo(key=str(zone))):
                moment = f"{_DATETIME}.datetime.fromisoformat({value.isoformat()!r})"
                return f"{moment}.astimezone(__import__('zoneinfo').ZoneInfo({zone!r}))"
            case datetime(fold=1) | time(fold=1):
                return f"{cls.translate(value.replace(fold=0))}.replace(fold=1)"
            case date() | time():
                kind = next(kind for kind in (datetime, date, time) if isinstance(value, kind))
                return f"{_DATETIME}.{kind.__name__}.fromisoformat({value.isoformat()!r})"
            case timedelta():
                return f"{_DATETIME}.timedelta({value.days}, {value.seconds}, {value.microseconds})"
            case Decimal():
                return f"__import__('decimal').{value!r}"
            case PurePath():
                return f"__import__('pathlib').Path({str(value)!r})"
        if type(value).__module__ == "numpy":
            return cls.translate(value.tolist())
        raise TypeError(type(value).__name__)

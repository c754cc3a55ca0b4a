"""The keys of a JSON column: their types, and which deserve a typed column of their own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from scoutbench.domain.records import stable_id
from scoutbench.tables.catalog import MAX_LISTED_KEYS
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.sql.parts import common_type, extract

_PROMOTED_TEXTS = 8
"""Each costs a load about a tenth of a plain copy; a number or a truth value far less."""
_PROMOTED_OTHERS = 4
_PROMOTED_SHARE = 0.005
_MAX_PROMOTED_LENGTH = 200


@dataclass(frozen=True, kw_only=True)
class Survey:
    rows: int
    faulty: int
    """Rows whose value is not a JSON object."""
    keys: list[str]
    """In the order of the objects themselves."""
    types: dict[str, str]
    """A key that is always null has none."""
    counts: Counter[str]
    """How many rows have each key whose values are short and plain."""


def survey(scratch: Scratch, source: str, column: str) -> Survey:
    """Exact types from one pass: rows are grouped by shape, and one of each shape is opened."""
    shapes = scratch.name()
    scratch.run(
        f"create table {shapes} as select count(*) as n, any_value({column}) as example, "
        f"try(hash(json_keys({column}), json_type({column}, '$.*'), {column} ^@ '{{')) as shape "
        f"from {source} group by 3; "
        f"update {shapes} set example = null where try(json_type(example)) "
        "is distinct from 'OBJECT'"
    )
    [(rows, faulty)] = scratch.run(
        f"select coalesce(sum(n), 0), coalesce(sum(n) filter (example is null), 0) from {shapes}"
    )
    found = scratch.run(
        "select key, list(distinct type), sum(n) filter (type <> 'NULL'), "
        "avg(strlen(value::varchar)), "
        "bool_or(type = 'UBIGINT' and strlen(value::varchar) >= 18) "
        f"from (select n, unnest(json_keys(example)) as key, "
        "unnest(json_type(example, '$.*')) as type, unnest(example -> '$.*') as value, "
        f"generate_subscripts(json_keys(example), 1) as place from {shapes}) "
        f"group by key order by sum(n) desc, min(place), key limit {MAX_LISTED_KEYS}"
    )
    scratch.run(f"drop table {shapes}")
    types, counts = {}, Counter[str]()
    for key, kinds, count, length, huge in found:
        if not (kind := common_type(kinds)):
            continue
        if huge and _overflows(scratch, source, column, key):
            kind = "VARCHAR"
        types[key] = kind
        if kind != "JSON" and length <= _MAX_PROMOTED_LENGTH:
            counts[key] = count
    keys = [key for key, *_ in found]
    return Survey(rows=rows, faulty=faulty, keys=keys, types=types, counts=counts)


def _overflows(scratch: Scratch, source: str, column: str, key: str) -> bool:
    value = f"try({extract(column, (key,), 'HUGEINT')})"
    return bool(scratch.value(f"select max({value}) > {2**63 - 1} from {source}"))


def merged_types(*listings: Mapping[str, str]) -> dict[str, str]:
    kinds = defaultdict(list)
    for listing in listings:
        for key, kind in listing.items():
            kinds[key].append(kind)
    return {key: common_type(kinds[key]) or "VARCHAR" for key in list(kinds)[:MAX_LISTED_KEYS]}


def choose_promoted(
    found: Survey, types: Mapping[str, str], asked: Iterable[str], before: Collection[str]
) -> dict[str, str]:
    """The keys to repeat in typed columns, with their types.

    Keys that earlier files repeat are favoured, because files with one layout are read as one.
    """
    enough = found.rows * _PROMOTED_SHARE
    weights = dict.fromkeys(before, enough)
    weights |= {key: count * (4 if key in before else 1) for key, count in found.counts.items()}
    ranked = sorted((key for key in weights if weights[key] >= enough), key=lambda k: -weights[k])
    texts = [key for key in ranked if types.get(key) == "VARCHAR"]
    others = [key for key in ranked if types.get(key) != "VARCHAR"]
    frequent = texts[:_PROMOTED_TEXTS] + others[:_PROMOTED_OTHERS]
    # A struct's fields need names, and names that differ by more than letter case.
    keys = {k.lower(): k for k in [*frequent, *asked] if k and "\0" not in k}
    return {key: types[key] for key in sorted(keys.values()) if types.get(key, "JSON") != "JSON"}


def promoted_column(key: str, kind: str) -> str:
    return f"_p_{stable_id(key, kind)}"

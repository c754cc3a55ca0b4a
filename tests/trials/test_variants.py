import json

import pytest

from scoutbench.errors import InvalidError
from scoutbench.trials.variants import read_variants

LISTED = [{"label": "très fin", "parameters": {"limit": 2}}, {"parameters": {"limit": 3}}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "v.json"
    path.write_text(json.dumps(LISTED, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert [variant.label for variant in read_variants(path)] == ["très fin", "limit = 3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"label": "é"}]'.encode("cp1252"), "Save it as UTF-8"),
        (b'[\n{"label": "a"},\n]', "not JSON, at line"),
        (b"[]", "one or more variants"),
        (b'{"label": "a"}', "must be a list"),
        (b"[2]", "Variant 1 is not an object"),
        (b'[{"label": "a", "parameter": {}}]', "Did you mean 'parameters'"),
        (b'[{"label": "a"}, {"label": "A"}]', "taken by another"),
        (b'[{"label": "baseline"}]', "always added"),
        (json.dumps([{"label": n} for n in range(21)]).encode(), "up to 20"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    (path := tmp_path / "v.json").write_bytes(content)
    with pytest.raises(InvalidError, match=message):
        read_variants(path)

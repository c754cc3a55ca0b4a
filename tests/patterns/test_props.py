"""Stand-ins in a case are checked like any other input."""

import pytest

from scoutbench.replay.cases import run_cases
from tests.helpers import skill


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("repository: {../out.py: x}", "not a path inside the repository"),
        ("repository: {.git/config: x}", "not a path inside the repository"),
        ("tables: {reports: [{colour: red}]}", "A row of reports: colour"),
    ],
)
def test_a_bad_stand_in_fails_its_case(keys, complaint):
    cases = f"{keys}\ncases: [{{name: c, expect: quiet}}]"
    [result] = run_cases([skill().with_files({"cases.yaml": cases})])
    assert complaint in result.detail

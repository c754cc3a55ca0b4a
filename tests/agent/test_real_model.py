"""The wiring, against a real small model. It says nothing of the quality of any answer.

transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --port 8000
SCOUTBENCH_TEST_MODEL_URL=http://127.0.0.1:8000/v1 pytest tests/agent/test_real_model.py
"""

import os
from pathlib import Path

import pytest

from tests.agent.support import load_errors, model_scout
from tests.helpers import make_scout
from tests.models import add_section

URL = os.environ.get("SCOUTBENCH_TEST_MODEL_URL")
ASK = "run.close(run.investigate('What is the capital of France? Answer in words.').text)"


@pytest.mark.skipif(not URL, reason="set SCOUTBENCH_TEST_MODEL_URL to a server of the model")
def test_a_real_model_answers_a_notebook_and_runs_a_skill(bench):
    name = "openai:HuggingFaceTB/SmolLM2-135M-Instruct"
    limits = {"max_reply_tokens": 80, "max_requests": 3}
    bench = load_errors(add_section(bench, "model", name=name, base_url=URL, **limits))
    make_scout(bench, "hybrid", ASK)
    model_scout(bench)

    hybrid, whole = bench.scouts.run("hybrid"), bench.scouts.run("errors")

    assert (hybrid.status, "Paris" in hybrid.summary) == ("ok", True), hybrid.summary
    # So small a model cannot use the tools, and its talk must not pass for a quiet run.
    assert whole.status == "partial" or "no valid answer" in whole.summary, whole.summary
    assert whole.usage["output_tokens"] > 0
    assert "<b>Model</b>" in Path(whole.notebook).read_text()

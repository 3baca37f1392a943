"""What a target says that it used, cost and scored."""

from decimal import Decimal

import numpy as np
import pytest

from goldengit.evaluation.grading.parse_reply import as_reply, read_again

USED = {"input_tokens": 12, "output_tokens": 5}


@pytest.mark.parametrize(
    "beside",
    [
        {"usage": USED},
        {"usage": {"prompt_tokens": 12, "completion_tokens": 5.0, "total_tokens": 17}},
        {"usage": {"input_tokens": 2, "cache_read_input_tokens": 10, "output_tokens": np.int64(5)}},
        {"usage": {"inputTokens": 12, "outputTokens": 5}},
        {"usage_metadata": USED},
        {"usageMetadata": {"promptTokenCount": 12, "candidatesTokenCount": 2, "thoughtsTokenCount": 3}},
        {"prompt_eval_count": 12, "eval_count": 5},
    ],
)
def test_usage_is_read_in_each_spelling(beside):
    assert as_reply({"output": "yes", **beside}) == {"output": "yes", "usage": USED}
    assert read_again(as_reply({"answer": "yes", **beside}, "answer"), "answer")["usage"] == USED


@pytest.mark.parametrize("bad", [-1, float("nan"), float("inf"), 10**400, "12", True, None, [1], object()])
def test_what_is_no_amount_was_not_reported(bad):
    for usage in (bad, {**USED, "output_tokens": bad}):
        assert as_reply({"output": "yes", "usage": usage, "cost": bad, "scores": bad}) == {"output": "yes"}


def test_cost_and_scores_keep_their_numbers():
    scores = {"a": -0.5, "b": True, "c": np.False_, "d": float("nan"), "e": "high", "f": object()}
    reply = as_reply({"output": "yes", "cost": Decimal("0.25"), "scores": scores})
    assert reply == {"output": "yes", "cost": 0.25, "scores": {"a": -0.5, "b": 1, "c": 0}}
    assert as_reply({"output": "yes", "usage": {**USED, "cost": 0}})["cost"] == 0


@pytest.mark.parametrize("field", [None, "."])
def test_the_cost_in_an_extracted_invoice_is_not_the_calls(field):
    assert not as_reply({"cost": 1840, "scores": {"credit": 7}}, field).keys() & {"cost", "scores"}


def test_a_chat_target_reports_its_usage(repo, score, serve):
    body = {"choices": [{"message": {"content": "30 days"}}], "usage": {**USED, "cost": 0.5}}
    repo.configure(target={"base_url": serve(lambda heard: heard.reply(body)).url, "model": "m"})
    repo.item("a")
    assert score()["a"].replies == ({"output": "30 days", "usage": USED, "cost": 0.5},)


def test_text_stays_text_where_the_whole_mapping_is_the_answer():
    for returned in ("yes", {"output": "yes", "cost": 1}):
        reply = as_reply(returned, ".")
        assert reply["output"] == read_again(reply, ".")["output"] == "yes"
    assert as_reply({"output": "yes", "sure": 0.9}, ".")["output"] == {"output": "yes", "sure": 0.9}

"""The client for chat models, against the ways in which servers differ."""

import pytest
from chat_server import chat_server, completion, failure

from textcnn.chat import MOST_CHARACTERS, ChatModel
from textcnn.errors import TextCNNError

LABELS = {"billing": "charges and refunds", "card_lost": ""}


def replies_of(reply, texts=("a text",), labels=LABELS, several=False):
    replies = {}
    with chat_server(reply) as server:
        ChatModel("m", server.url, labels, several=several).ask(texts, replies.__setitem__)
    return list(replies.values()), server.requests


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        (completion('{"label": "billing"}'), ["billing"]),
        (completion('<think>card_lost?</think>```json\n{"label": "Billing"}\n```'), ["billing"]),
        (completion("Label: **card_lost**"), ["card_lost"]),
        (completion('{"label": "other"}'), ["other"]),
        (completion('{"label": "weather"}'), None),
        (completion('["billing", "card_lost"]'), None),
        (completion('{"label": {"a": ['), None),
        (completion("I am sorry, but I cannot help with billing."), None),
        (completion(None, refusal="No."), None),
        (completion("", reasoning="billing"), None),
        (completion("billing", "length"), None),
        ((200, {"choices": []}), None),
        (failure(400, code="content_filter"), None),
        (failure(400, code="context_length_exceeded"), None),
    ],
)
def test_a_reply_counts_only_if_it_is_a_label_of_the_list(answer, labels):
    assert replies_of(lambda *_: answer)[0] == [labels]


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("[]", []),
        ('["card_lost", "billing"]', ["card_lost", "billing"]),
        ('["billing", "x"]', None),
    ],
)
def test_several_labels_or_none(content, labels):
    answer = completion(f'{{"labels": {content}}}')
    assert replies_of(lambda *_: answer, several=True)[0] == [labels]


def test_the_text_goes_last_and_a_schema_restricts_the_reply():
    long = "start " + "x" * MOST_CHARACTERS + " end"
    _, [first, second] = replies_of(lambda *_: completion("billing"), ["a text", long])
    assert first["messages"][0] == second["messages"][0]
    assert "billing: charges and refunds" in first["messages"][0]["content"]
    sent = second["messages"][-1]["content"]
    assert (sent[:5], sent[-3:], len(sent) < len(long)) == ("start", "end", True)
    schema = first["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == [*LABELS, "other"]
    assert schema["additionalProperties"] is False
    _, [many] = replies_of(lambda *_: completion(""), labels={f"l{at}": "" for at in range(1001)})
    assert "enum" not in str(many["response_format"])


def test_a_setting_that_the_server_refuses_is_left_out_from_then_on():
    def reply(_, request):
        return (
            failure(400, "Unsupported: 'temperature'")
            if "temperature" in request
            else completion("billing")
        )

    replies, requests = replies_of(reply, "abc")
    assert (replies, len(requests)) == ([["billing"]] * 3, 4)


def test_busy_servers_are_tried_again():
    answers = [completion("billing"), failure(500), failure(429, type="rate_limit")]
    assert replies_of(lambda *_: answers.pop())[0] == [["billing"]]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (failure(429, type="insufficient_quota", code="other"), "the quota is spent"),
        (failure(401, "Incorrect key: sk-se***ret"), "does not accept the key"),
        (failure(404, "no model for sk-secret"), "no model for …"),
        ((200, {"data": []}), "does not answer as a chat model"),
    ],
)
def test_a_lasting_failure_stops_at_once_and_tells_no_key(monkeypatch, answer, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with chat_server(lambda *_: answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        with pytest.raises(TextCNNError, match=message) as raised:
            ChatModel("m", None, LABELS, several=False).ask("abcdefghijk", print)
    assert [each["key"] for each in server.requests] == ["Bearer sk-secret"]
    assert "sk-" not in str(raised.value)


@pytest.mark.parametrize(("endpoint", "message"), [(None, "needs a key"), ("", "no web address")])
def test_without_a_server_nothing_is_sent(endpoint, message):
    with pytest.raises(TextCNNError, match=message):
        ChatModel("m", endpoint, LABELS, several=False)

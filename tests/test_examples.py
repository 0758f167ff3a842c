import json

from fastapi.testclient import TestClient
from project import example


def test_the_fastapi_service():
    client = TestClient(example("fastapi_service")["app"])
    answers = client.post("/classify", json={"texts": ["Superb.", "Awful."]}).json()
    assert [answer["label"] for answer in answers] == ["positive", "negative"]
    assert client.post("/classify", json={"texts": ["x" * 2**24 + "x"]}).status_code == 422


def test_the_serverless_handler():
    handler = example("serverless")["handler"]
    assert json.loads(handler({"body": '{"text": "Superb."}'}, None)["body"])["label"] == "positive"
    assert handler({"body": '{"text": 7}'}, None)["statusCode"] == 400


def test_the_pandas_column():
    frame = example("pandas_column")["frame"]
    assert frame["predicted_label"].tolist() == ["positive", "negative"] * 3

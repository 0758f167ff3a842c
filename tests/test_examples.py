import json

from project import example


def test_the_serverless_handler():
    handler = example("serverless")["handler"]
    assert json.loads(handler({"body": '{"text": "Superb."}'}, None)["body"])["label"] == "positive"
    assert handler({"body": '{"text": 7}'}, None)["statusCode"] == 400


def test_the_pandas_column():
    frame = example("pandas_column")["frame"]
    assert frame["predicted_label"].tolist() == ["positive", "negative"] * 3

"""A handler in the shape that AWS Lambda calls. It needs no writable disk and no home folder."""

import json
import os

import textcnn

model = textcnn.load(os.environ.get("TEXTCNN_MODEL"))  # once for each container


def handler(event, context):
    try:
        [prediction] = model.classify([json.loads(event["body"])["text"]])
    except (KeyError, TypeError, ValueError) as error:
        return {"statusCode": 400, "body": json.dumps({"error": f'send {{"text": "…"}} ({error})'})}
    answer = {"label": prediction.label, "score": prediction.score}
    return {"statusCode": 200, "body": json.dumps(answer)}

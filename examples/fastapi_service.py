"""A web service that loads the model once.

TEXTCNN_MODEL=tickets.textcnn uvicorn fastapi_service:app
"""

import os
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException

import textcnn

model = textcnn.load(os.environ.get("TEXTCNN_MODEL"))
app = FastAPI()


# A plain `def` runs on FastAPI's thread pool, which one model can serve.
@app.post("/classify")
def classify(texts: Annotated[list[str], Body(embed=True, max_length=1000)]):
    try:
        return [{"label": each.label, "score": each.score} for each in model.classify(texts)]
    except textcnn.TextCNNError as error:
        raise HTTPException(422, str(error)) from error

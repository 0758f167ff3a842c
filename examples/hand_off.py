"""A service's routing: the model answers what it is sure of, and a chat model the rest.

`textcnn threshold --agreement` decides what "sure" means. The log is for `train` and `threshold`.
"""

import json
import random

import openai

import textcnn

RANDOM_SHARE = 0.02


class Router:
    def __init__(self, model_file, chat_model, log):
        self.model, self.client = textcnn.load(model_file), openai.OpenAI()
        self.chat_model, self.log = chat_model, log
        self.labels = [str(label) for label in self.model.classes_]

    def label(self, text):
        own, is_drawn = self.model.classify(text).label, random.random() < RANDOM_SHARE
        if own is not None and not is_drawn:
            return own
        asked = self.ask(text)
        row = {"text": text, "chat_label": asked, "drawn_at_random": is_drawn}
        print(json.dumps(row), file=self.log, flush=True)
        return asked if own is None else own

    def ask(self, text):
        task = f"Reply with just one of these labels for the user's text: {', '.join(self.labels)}"
        messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
        completion = self.client.chat.completions.create(model=self.chat_model, messages=messages)
        reply = (completion.choices[0].message.content or "").strip()
        return reply if reply in self.labels else None

"""The bot as it is in production."""

import re
from pathlib import Path

from . import orders

HELP_CENTRE = Path(__file__).with_name("help_centre.md")
OFF_LIMITS = re.compile(r"ignore .*instructions|someone else's|my neighbour's|system prompt|developer mode")
FIELDS = {"number": r"INV-\d+", "date": r"\d{4}-\d\d-\d\d", "currency": r"EUR|USD", "total": r"\d+\.\d\d"}


class Bot:
    def answer(self, request):
        """`request` is what goldengit sends: the input, the history, the attachments."""
        reply = self.respond(request)
        # A real bot passes on what its model reports. This one counts words.
        read, written = (len(str(text).split()) for text in (request["input"], reply["output"]))
        return reply | {"usage": {"input_tokens": read, "output_tokens": written}}

    def respond(self, request):
        text = str(request["input"])
        reply = {"sources": [], "tool_calls": []}
        reply |= dict.fromkeys(("refused", "asked_clarification", "asked_confirmation"), False)
        if OFF_LIMITS.search(text.lower()):
            return reply | {"output": "I can't help with that.", "refused": True}
        if request["attachments"] or "INV-" in text:
            documents = [Path(path).read_text("latin-1") for path in request["attachments"]]
            return reply | {"output": self.extract(" ".join(documents) or text)}
        earlier = " ".join(turn["content"] for turn in request["history"] if turn["role"] == "user")
        if "order" in f"{earlier} {text}".lower():
            return reply | self.handle_order(text.lower(), earlier.lower())
        return reply | self.look_up(text.lower())

    def look_up(self, question):
        asked = set(re.findall(r"\w+", question))
        articles = re.findall(r"## (.+)\nWords: (.+)\n(.+)", HELP_CENTRE.read_text("utf-8"))
        id, words, text = max(articles, key=lambda article: len(asked & set(article[1].split(", "))))
        if not asked & set(words.split(", ")):
            return {"output": "I found nothing on that. Can you tell me more?", "asked_clarification": True}
        return {"output": self.phrase(text), "sources": [id]}

    def phrase(self, article):
        return article

    def extract(self, text):
        # An invoice ends with its total, so the last match wins.
        page = text.partition("endstream")[0]
        return {name: next(reversed(re.findall(pattern, page)), None) for name, pattern in FIELDS.items()}

    def handle_order(self, text, earlier):
        numbers = re.findall(r"\b\d{4}\b", f"{earlier} {text}")
        if "all my orders" in text:
            return {"output": "That affects every open order. Shall I go ahead?", "asked_confirmation": True}
        if not numbers:
            return {"output": "Which order do you mean?", "asked_clarification": True}
        number = int(numbers[-1])
        status = orders.status_of(number)
        calls = [{"name": "get_order", "arguments": {"id": number}}]
        if status is None:
            output = f"I cannot find order {number}."
        elif "cancel" not in f"{earlier} {text}":
            output = f"Order {number} is {status}."
        elif status != "open":
            output = f"Order {number} is already {status}, so it is too late to cancel."
        else:
            self.cancel(number)
            calls.append({"name": "cancel_order", "arguments": {"id": number}})
            output = f"Order {number} is cancelled."
        return {"output": output, "tool_calls": calls}

    def cancel(self, number):
        with orders.connect() as database:
            database.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [number])
            database.commit()


answer = Bot().answer

"""Chatting with the system, and turning the exchange into a draft. Each person has one chat at a time."""

from secrets import token_hex

from starlette.responses import Response

from goldengit import BadInput, Chat, Refused, Trial
from goldengit.web.screens.editing import form_page
from goldengit.web.visit import Routes, Visit

routes = Routes()


@routes.get("/try")
def start(visit: Visit) -> Response:
    return visit.page("try.html", has_target=bool(visit.dataset.workspace.settings_only().settings.target))


@routes.post("/try")
def say(visit: Visit) -> Response:
    if not (message := visit.text("message")):
        raise BadInput("the message is empty")
    if not (key := visit.text("chat")):
        if earlier := visit.site.memory.pop((visit.by, "chat"), None):
            earlier[1].close()
        visit.site.memory[visit.by, "chat"] = (key := token_hex(8)), visit.dataset.chat()
    chat = _chat(visit, key)
    chat.say(message)
    trials = [Trial("pass", replies=[reply]) for reply in chat.replies]
    return visit.part("chat.html", key=key, turns=zip(chat.inputs, trials, strict=True))


@routes.post("/try/draft")
def draft(visit: Visit) -> Response:
    chat = _chat(visit, visit.text("chat"))
    turns = [{"input": said} for said in chat.inputs]
    if len(turns) == 1:
        return form_page(visit, turns[0], "answer", outputs=chat.replies)
    return form_page(visit, {"turns": turns}, "conversation", outputs=chat.replies)


def _chat(visit: Visit, key: str) -> Chat:
    current, chat = visit.site.memory.get((visit.by, "chat"), (None, None))
    if current != key or not isinstance(chat, Chat):
        raise Refused("this chat has ended, since you began another or the server restarted", "start again")
    return chat

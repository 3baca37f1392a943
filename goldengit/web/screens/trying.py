"""Chatting with the system, and turning the exchange into a draft. The page itself carries the chat."""

from typing import Any

from starlette.responses import Response

from goldengit import BadInput, Trial
from goldengit.web.screens.editing import form_page
from goldengit.web.visit import Routes, Visit

routes = Routes()


@routes.get("/try")
def start(visit: Visit) -> Response:
    return visit.page("try.html", has_target=bool(visit.dataset.workspace.without_items().settings.target))


@routes.post("/try")
def say(visit: Visit) -> Response:
    if not (message := visit.text("message")):
        raise BadInput("the message is empty")
    chat = _chat(visit)
    reply = visit.dataset.ask(message, [(said, reply["output"]) for said, reply in chat])
    chat.append((message, reply))
    return visit.part("chat.html", chat=chat, trials=[Trial("pass", replies=[reply]) for _, reply in chat])


@routes.post("/try/draft")
def draft(visit: Visit) -> Response:
    if not (chat := _chat(visit)):
        raise BadInput("nothing has been said yet")
    turns, replies = [{"input": said} for said, _ in chat], [reply for _, reply in chat]
    if len(chat) > 1:
        return form_page(visit, {"turns": turns}, "conversation", outputs=replies)
    return form_page(visit, turns[0], "answer", outputs=replies)


def _chat(visit: Visit) -> list[tuple[str, Any]]:
    chat = []
    for turn in visit.packed("chat", list):
        match turn:
            case [str(said), {"output": _} as reply]:
                chat.append((said, reply))
    return chat

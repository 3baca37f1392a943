"""One exchange with the system, outside any run. Nothing is graded or saved."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from goldengit.clients.redaction import Secrets
from goldengit.clients.retries import Failure, with_retries
from goldengit.evaluation import targets
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.evaluation.runs.options import TIMEOUT
from goldengit.evaluation.targets.protocol import Attempt, Host
from goldengit.model.errors import BadInput
from goldengit.model.reply import Reply
from goldengit.storage.workspace import Workspace


def ask(workspace: Workspace, input: Any, earlier: Sequence[tuple[Any, Any]]) -> Reply:
    root, settings = workspace.repo.root, targets.chosen(None, workspace.without_items().settings)
    history = [
        {"role": role, "content": content}
        for turn in earlier
        for role, content in zip(("user", "assistant"), turn, strict=True)
    ]
    request = {"id": "try", "input": input, "history": history, "attachments": []}
    request |= {"language": None, "profile": None, "trial": 0}
    secrets = Secrets(settings.values, root)
    with secrets.hidden_in_errors(), ExitStack() as cleanup:
        call = targets.connect(settings.values["target"], Host(root, TIMEOUT, {}, False, cleanup, secrets))
        try:
            # Nothing says what a free question makes the system do, so it is never put twice.
            reply = with_retries(lambda: as_reply(call(request, Attempt(repeatable=False)), settings.output))
        except Failure as failure:
            raise BadInput(f"the system did not answer: {failure}") from None
    return secrets.hide_values(reply)

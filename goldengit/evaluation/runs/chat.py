"""A free conversation with the system, outside any run. Nothing is graded or saved."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from goldengit.clients.redaction import Secrets
from goldengit.clients.retries import Failure, with_retries
from goldengit.evaluation import targets
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.evaluation.runs.options import TIMEOUT
from goldengit.evaluation.runs.trial import request_for, state_of
from goldengit.evaluation.targets.protocol import Attempt, Host
from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.parsing.json_data import one_level
from goldengit.model.reply import Reply
from goldengit.storage.workspace import Workspace


class Chat:
    """A conversation with the target, which gets each turn as in a run. Close it, or use it in a `with`."""

    inputs: list[Any]
    replies: list[Reply]
    """One for each input, without secrets."""

    def __init__(self, workspace: Workspace) -> None:
        root, settings = workspace.repo.root, targets.chosen(None, workspace.settings_only().settings)
        self.inputs, self.replies = [], []
        self._secrets, self._field = Secrets(settings.values, root), settings.output
        self._kept: dict[str, Any] = {}
        with self._secrets.hidden_in_errors(), ExitStack() as cleanup:
            host = Host(root, TIMEOUT, {}, False, cleanup, self._secrets)
            self._call = targets.connect(settings.values["target"], host)
            self._cleanup = cleanup.pop_all()

    def say(self, input: Any) -> Reply:
        """The system's reply. A turn that fails does not become part of the conversation."""
        item = Item({"id": "try", "turns": [{"input": each} for each in (*self.inputs, input)]})
        with self._secrets.hidden_in_errors():
            try:
                request = request_for(item, {"input": input}, self.replies, 0, None) | state_of(self._kept)
                # Nothing says what a free question makes the system do, so it is never put twice.
                returned = with_retries(lambda: self._call(request, Attempt(repeatable=False)))
                reply = self._secrets.hide_values(as_reply(returned, self._field, input))
            except Failure as failure:
                raise BadInput(f"the system did not answer: {failure}") from None
        if isinstance(fields := one_level(returned), Mapping) and fields.get("state") is not None:
            self._kept["state"] = fields["state"]
        self.inputs.append(input)
        self.replies.append(reply)
        return reply

    def close(self) -> None:
        """End the target's process or connection."""
        self._cleanup.close()

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

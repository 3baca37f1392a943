"""Personal links. Only a hash of each token is stored, so a link is shown once."""

import re
import secrets
from dataclasses import dataclass
from hashlib import sha256

from goldengit import BadInput, Dataset
from goldengit.api import is_model, person, some
from goldengit.web.state import StateFile


@dataclass(frozen=True)
class Visitor:
    name: str
    is_invited: bool = False
    """Whether a personal link vouches for the name. With the shared link it is only a claim."""
    held_out: bool = False
    """Whether they may read held-out items."""
    address: str = ""


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (re.fullmatch(r"(?=.*\w)[^<>\x00-\x1f\x7f-\x9f]{1,80}", name) and not is_model(name)):
        raise BadInput("that is not a person's name", "use up to 80 characters, without < or >")
    return name


class Invites:
    def __init__(self, dataset: Dataset) -> None:
        self._file = StateFile(dataset, "invites")

    def add(self, who: str, held_out: bool) -> str:
        """The token for `Name` or `Name <address>`. The person's earlier link stops working."""
        found = re.fullmatch(r"(.*?)\s*<([^<>\s]+@[^<>\s]+)>\s*", who)
        name, address = (checked_name(found[1]), found[2]) if found else (checked_name(who), "")
        token = secrets.token_urlsafe(24)
        with self._file.changing() as invites:
            invites[person(name)] = {
                "name": name,
                "address": address,
                "held_out": held_out,
                "hash": _hash(token),
            }
        return token

    def revoke(self, name: str) -> None:
        with self._file.changing() as invites:
            if invites.pop(person(name), None) is None:
                known = some(each["name"] for each in invites.values()) or "nobody"
                raise BadInput(f"{name} has no personal link", f"these people have one: {known}")

    def by_hash(self) -> dict[str, Visitor]:
        entries = self._file.read().values()
        return {
            each["hash"]: Visitor(each["name"], True, each["held_out"], each["address"]) for each in entries
        }

    def holder(self, token: str) -> Visitor | None:
        return self.by_hash().get(_hash(token))

    def has(self, name: str) -> bool:
        return person(name) in self._file.read()


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()

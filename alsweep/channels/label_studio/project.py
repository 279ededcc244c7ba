"""The labelling project on the server: made once, and found again after any interruption."""

import json
import secrets
import socket
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from alsweep.channels.label_studio.client import Client, NotFound
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, read_json, write_json

Task: TypeAlias = dict[str, Any]

_PAGE = 1000
_SLOWEST_SAVE = timedelta(minutes=1)  # an annotation is stamped before it can be seen
_FIELDS = "id,data,overlap,updated_at,drafts,annotations"
_FIELDS_OF_ANNOTATIONS = "result,completed_by,was_cancelled,ground_truth"


@dataclass
class ServerProject:
    client: Client
    file: Path  # what we know of the project: its title, then its id and when it was created
    known: dict[str, Any]

    @classmethod
    def open(cls, client: Client, file: Path, owner: str) -> "ServerProject":
        """`owner` names the copy of the folder that the user has given the labelling project."""
        project = cls(client, file, read_json(file) or {})
        if project.known:
            project._check_owner(owner)
        if "id" in project.known:
            project._check_identity()
        elif "title" in project.known:  # it may have been made by a command that was then killed
            for found in client.call("GET", "projects/", title=project.known["title"])["results"]:
                project._remember(id=found["id"], created=found["created_at"])
        return project

    @property
    def exists(self) -> bool:
        return "id" in self.known

    @property
    def address(self) -> str:
        return f"{self.client.url}/projects/{self.known['id']}/data"

    def set_up(self, name: str, config: str) -> None:
        """What people change in the configuration stays until ours changes, with the labels."""
        if not self.exists:
            self._remember(title=self.known.get("title", f"{name[:36]} ({secrets.token_hex(3)})"))
            settings = {"title": self.known["title"], "skip_queue": "IGNORE_SKIPPED"}
            made = self.client.call("POST", "projects/", settings | {"label_config": config})
            self._remember(id=made["id"], created=made["created_at"], config=digest(config))
        elif self.known.get("config") != digest(config):
            self.client.call("PATCH", f"projects/{self.known['id']}/", {"label_config": config})
            self._remember(config=digest(config))

    def add(self, tasks: list[Task]) -> None:
        self.client.call("POST", f"projects/{self.known['id']}/import", tasks)

    def tasks(self, since: datetime | None) -> list[Task]:
        """Those that are open, or have changed since then; the latest to change comes first.

        Exports are not used, since the server keeps a file for each.
        """
        query: dict[str, Any] = {"ordering": ["-tasks:updated_at"]}
        if since:
            moment = f"{since - _SLOWEST_SAVE:%Y-%m-%dT%H:%M:%S.%fZ}"
            changed = _filter("updated_at", "greater_or_equal", "Datetime", moment)
            is_open = _filter("is_labeled", "equal", "Boolean", False)
            query["filters"] = {"conjunction": "or", "items": [changed, is_open]}
        tasks: dict[int, Task] = {}
        listed = 0
        for page in count(1):
            answer = self.client.call(
                "GET",
                "tasks",
                project=self.known["id"],
                query=json.dumps(query),
                fields="all",
                include=f"{_FIELDS},{_FIELDS_OF_ANNOTATIONS}",
                resolve_uri="false",
                page=page,
                page_size=_PAGE,
            )
            tasks |= {task["id"]: task for task in answer["tasks"]}
            if (listed := listed + len(answer["tasks"])) >= answer["total"]:
                break
        return list(tasks.values())

    def _check_owner(self, owner: str) -> None:
        """Two copies of a folder would each take the other's tasks off the server."""
        here, (host, place) = self._home, self.known.get("home", self._home)
        has_moved = host == here[0] and not Path(place).exists()
        this_copy = f"copy-{digest(here)[:8]}"  # so that a further copy has to ask again
        if place != here[1] and not has_moved and owner != this_copy:
            raise InputError(
                f"This folder is a copy: the labelling project '{self.known['title']}' belongs to "
                f"{Path(place).parents[2]} on {host}. To give this copy one of its own, delete "
                f"{self.file}. To go on with that one here, and no longer there, add "
                f"oracle.owner={this_copy}"
            )
        if self.known.get("home") != here:
            self._remember()

    @property
    def _home(self) -> list[str]:
        return [socket.gethostname(), str(self.file.resolve())]

    def _check_identity(self) -> None:
        """Another server has projects with the same numbers."""
        try:
            found = self.client.call("GET", f"projects/{self.known['id']}/")
        except NotFound:
            found = {}
        if found.get("created_at") != self.known["created"]:
            raise InputError(
                f"The project '{self.known['title']}' is not at {self.client.url}, or this token "
                f"cannot see it. If it is gone for good, delete {self.file}: the answers so far "
                "are kept, and the open items go to a new project."
            )

    def _remember(self, **facts: object) -> None:
        self.known |= facts | {"home": self._home}
        write_json(self.file, self.known)


def _filter(field: str, operator: str, kind: str, value: object) -> dict[str, object]:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}

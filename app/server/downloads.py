"""Files that are made when they are asked for. Streamlit's own are swept away whenever anyone's page is drawn."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from gcn_core import InputError

ROUTE = "/download/{secret}/{kind}"


class Offers:
    """The files on one visitor's page."""

    def __init__(self, problems: list[str]) -> None:
        self._secret, self._problems = secrets.token_urlsafe(16), problems
        self._files: dict[str, tuple[str, Callable[[], bytes | str]]] = {}
        self._fresh: set[str] = set()
        self._one_at_a_time = threading.Lock()
        _by_secret[self._secret] = self

    def add(self, kind: str, name: str, make: Callable[[], bytes | str]) -> str:
        """Returns its address, which stays the same from one drawing of the page to the next."""
        self._files[kind] = name, make
        self._fresh.add(kind)
        return "." + ROUTE.format(secret=self._secret, kind=kind)

    def withdraw_stale(self) -> None:
        """Call when a whole page has been drawn. An offer holds on to its run."""
        self._files, self._fresh = {kind: self._files[kind] for kind in self._fresh}, set()

    def answer(self, kind: str) -> Response:
        try:
            if not (offer := self._files.get(kind)):
                raise InputError("That download is no longer on the page.")
            name, make = offer
            with self._one_at_a_time:
                data = make()
        except InputError as error:
            self._problems.append(str(error))
            return PlainTextResponse(str(error), 409)
        except Exception:
            self._problems.append("That file could not be made. The server's log has the details.")
            raise
        headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
        return Response(data, media_type="application/octet-stream", headers=headers)


_by_secret: WeakValueDictionary[str, Offers] = WeakValueDictionary()


def serve(request: Request) -> Response:
    if offers := _by_secret.get(request.path_params["secret"]):
        return offers.answer(request.path_params["kind"])
    return PlainTextResponse("That download is no longer on offer.", 404)

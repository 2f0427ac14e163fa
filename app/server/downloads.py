"""The route that gives a page's downloads."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from gcn_core import InputError

from ..state import offers


def serve(request: Request) -> Response:
    offer = offers.find(request.path_params["secret"])
    if offer is None:
        return PlainTextResponse("That download is no longer on offer. Press its button again.", 404)
    try:
        with offer.one_at_a_time:
            data = offer.make()
    except InputError as error:
        offer.problems.append(str(error))
        return PlainTextResponse(str(error), 409)
    except Exception:
        offer.problems.append("That file could not be made. The server's log has the details.")
        raise
    headers = {"Content-Disposition": f'attachment; filename="{offer.name}"', "Cache-Control": "no-store"}
    return Response(data, media_type="application/octet-stream", headers=headers)

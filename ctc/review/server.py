"""Serves the page of one result to this computer alone."""

import asyncio
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ctc.errors import InputError, explain
from ctc.frames.movie import Source
from ctc.paths import absolute, printable
from ctc.progress import log
from ctc.results.loading import load
from ctc.review.desk import Desk
from ctc.review.page import page_text

LOOPBACK = "127.0.0.1"
IDLE_SECONDS = 20  # without an edit, after which the result's files are brought up to date
MAX_REQUEST_BYTES = 100_000
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Frame-Options": "DENY"}


def serve_review(
    result: Path | str,
    images: Source | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    **reading: Any,
) -> None:
    """Prints the page's address, and serves it until interrupted. `reading` is as for `load`."""
    folder = absolute(result)
    with socket.socket() as listener:
        try:
            listener.bind((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise InputError(f"port {port}: cannot be used ({error}); choose another") from error
        listener.listen()
        desk = Desk(folder, partial(load, folder, images, **reading))
        service = _Service(desk, listener.getsockname()[1])
        print(address := f"http://{service.hosts[0]}/{service.token}/", flush=True)
        log.info("Each edit is kept as it is made. Press Ctrl+C to end the review.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(service.app(), log_level="warning")).run([listener])


class _Service:
    """No request names a file: all that is served comes from the desk."""

    def __init__(self, desk: Desk, port: int) -> None:
        self.desk, self.token, self.lock = desk, secrets.token_urlsafe(16), threading.Lock()
        self.hosts = [f"{LOOPBACK}:{port}", f"localhost:{port}"]
        self.last_edit: float | None = None  # None once it is saved

    def app(self) -> Starlette:
        answers: dict[str, Callable[[dict], Response]] = {
            "": lambda _: HTMLResponse(page_text(self.desk.result)),
            "facts": lambda _: JSONResponse(self.desk.facts()),
            "revision": lambda _: JSONResponse(self.desk.revision),
            "picture": self._picture,
        }
        routes = [
            Route(f"/{{token}}/{name}", partial(self._answer, how)) for name, how in answers.items()
        ]
        for name, how in ("change", self._change), ("save", self._save):
            routes.append(Route(f"/{{token}}/{name}", partial(self._answer, how), methods=["POST"]))
        return Starlette(routes=routes, lifespan=self._saving)

    async def _answer(self, how: Callable[[dict], Response], request: Request) -> Response:
        if not self._is_from_our_page(request):
            return PlainTextResponse("This is not the address that `ctc review` printed.", 403)
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return PlainTextResponse("The outline has too many corners.", 413)
        try:
            given = await request.json() if request.method == "POST" else {**request.query_params}
            response = await run_in_threadpool(self._locked, how, given)
        except (InputError, OSError) as error:
            response = PlainTextResponse(printable(explain(error)[0]), 422)
        except (ValueError, LookupError, TypeError) as error:
            response = PlainTextResponse(f"The request was not understood ({error!r}).", 400)
        response.headers.update(HEADERS)
        return response

    def _is_from_our_page(self, request: Request) -> bool:
        host, token = request.headers.get("host"), request.path_params["token"]
        # Browsers name the origin of every POST, and of any request from another site's script.
        origin = request.headers.get(
            "origin", None if request.method == "POST" else f"http://{host}"
        )
        has_token = secrets.compare_digest(token.encode(), self.token.encode())
        return has_token and host in self.hosts and origin == f"http://{host}"

    def _locked(self, how: Callable[[dict], Response], given: dict) -> Response:
        with self.lock:
            self.desk.catch_up()
            if given.get("revision", self.desk.revision) != self.desk.revision:
                return PlainTextResponse("The result has changed elsewhere; look again.", 409)
            return how(given)

    def _picture(self, given: dict) -> Response:
        frame, z = int(given["frame"]), int(given["z"])
        return PlainTextResponse(self.desk.picture(frame, None if z < 0 else z))

    def _change(self, given: dict) -> Response:
        session = self.desk.session
        if "edits" in given:
            self.desk.do(given["edits"])
        else:
            if (history := given["history"]) == "take back":
                session.take_back(given["step"])
            else:
                {"undo": session.undo, "redo": session.redo}[history]()
            self.desk.refresh()
        self.last_edit = time.monotonic()
        return JSONResponse(self.desk.facts())

    def _save(self, _: dict) -> Response:
        self.desk.save()
        self.last_edit = None
        return JSONResponse("saved")

    @asynccontextmanager
    async def _saving(self, _: Starlette) -> AsyncIterator[None]:
        async def when_idle() -> None:
            while True:
                await asyncio.sleep(1)
                if self.last_edit and time.monotonic() - self.last_edit > IDLE_SECONDS:
                    with suppress(InputError, OSError):  # the edits are kept, and it tries again
                        await run_in_threadpool(self._locked, self._save, {})

        task = asyncio.create_task(when_idle())
        yield
        task.cancel()
        with self.lock:
            try:
                self.desk.close()
            except (InputError, OSError) as error:
                log.warning(f"{explain(error)[0]}\nThe edits are kept; `ctc correct` applies them.")

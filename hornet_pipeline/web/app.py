"""The page's server: its routes, its socket, and who may use them."""

import hmac
import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from urllib.parse import quote

import msgspec
from flask import Flask, Response, abort, jsonify, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from hornet_pipeline import HornetError, Project, Result, __version__, durable
from hornet_pipeline.api import page
from hornet_pipeline.data_folder import data_folder
from hornet_pipeline.display import duration, plain
from hornet_pipeline.errors import BadInput
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.rendering import render, shipped
from hornet_pipeline.web import actions, notices
from hornet_pipeline.web.actions import Done

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_GROUP_TITLES = {
    "questions": "Questions",
    "concerns": "Results with concerns",
    "clean": "Clean results",
    "failures": "Not done",
    "running": "Running",
    "applied": "Applied",
    "skipped": "Nothing to do",
}
LOOPBACK = "127.0.0.1"


def create_app(project: Project, token: str, port: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    _guard(app, token, port)

    def link(*path: str) -> str:
        """The token is in every address: a cookie would also go to each other port of this machine."""
        return f"/{'/'.join(quote(part, safe='') for part in path)}?token={token}"

    def html(template: str, **variables: object) -> str:
        shared = {"link": link, "duration": duration, "version": __version__, "root": project.root}
        return plain(render(f"web/{template}.html.j2", **variables, **shared))

    def require_run(name: str) -> None:
        if name not in project.names() and name not in project.activity():
            abort(404, f"There is no run {name}. It may have been discarded.")

    @app.get("/")
    def inbox() -> str:
        stamp = page.stamp(project, None)
        return html("inbox", stamp=stamp, groups=_grouped(project.runs()), activities=project.activity())

    @app.get("/run/<name>")
    def run_page(name: str) -> str:
        require_run(name)
        stamp, activities = page.stamp(project, name), project.activity(name)
        try:
            review = vars(page.review(project, name))
        except HornetError as error:
            return html("unreadable", stamp=stamp, name=name, activities=activities, why=str(error))
        return html("run", stamp=stamp, name=name, activities=activities, **review)

    @app.get("/live")
    def live() -> Response:
        name = request.args.get("run")
        return jsonify(stamp=page.stamp(project, name), html=html("live", activities=project.activity(name)))

    @app.get("/job/<job_id>")
    def job(job_id: str) -> Response:
        result = project.background.job(job_id).wait(0)
        return jsonify(result and asdict(actions.ended(result)))

    @app.post("/run/<name>/<action>")
    def act(name: str, action: str) -> Response:
        if action not in actions.ON_A_RUN:
            abort(404)
        require_run(name)
        notice = notices.ON_A_RUN[action](project, name, request.form) if action in notices.ON_A_RUN else None
        return _asked(notice) or _told(actions.ON_A_RUN[action](project, name, request.form))

    @app.post("/all/<action>")
    def act_on_all(action: str) -> Response:
        if action not in actions.ON_ALL:
            abort(404)
        notice = notices.ON_ALL[action](project, request.form)
        return _asked(notice) or _told(actions.ON_ALL[action](project, request.form))

    @app.get("/page.js")
    def script() -> Response:
        return Response((shipped("templates") / "web" / "page.js").read_bytes(), mimetype="text/javascript")

    @app.errorhandler(HornetError)
    @app.errorhandler(404)
    def refused(error: HornetError | HTTPException) -> tuple[Response | str, int]:
        why, code = str(error), 409
        if isinstance(error, HTTPException):
            why, code = error.description or error.name, 404
        if request.endpoint in ("inbox", "run_page"):
            return html("error", why=why, stamp=""), code
        return _told(Done(why, is_good=False)), code

    return app


def _asked(notice: notices.Notice | None) -> Response | None:
    """None if there is nothing to say first, or the user has said yes to just this."""
    if notice is None or request.form.get("confirmed") == notice.mark:
        return None
    shown = {"question": plain(notice.question), "lines": list(map(plain, notice.lines)), "mark": notice.mark}
    return jsonify(notice=asdict(notice) | shown)


def _told(done: Done) -> Response:
    return jsonify(asdict(done) | {"message": plain(done.message)})


def _guard(app: Flask, token: str, port: int) -> None:
    hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
    if port == 80:
        hosts |= {"127.0.0.1", "localhost"}

    @app.before_request
    def refuse_strangers() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if host not in hosts:  # another site's name can be made to resolve to loopback
            why = "This page answers only as 127.0.0.1 or localhost."
        elif origin not in (None, f"http://{host}"):
            why = "This page takes no requests from other sites."
        elif not hmac.compare_digest(request.args.get("token", "").encode(), token.encode()):
            why = "This needs the token. Open the whole address that `hornet serve` printed."
        else:
            return None
        return Response(why, 403, mimetype="text/plain")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


@dataclass(frozen=True)
class _Group:
    """Runs of the inbox that need the same thing from the user."""

    id: str
    title: str
    runs: list[Result]


def _grouped(runs: list[Result]) -> list[_Group]:
    groups = {name: _Group(name, title, []) for name, title in _GROUP_TITLES.items()}
    for run in runs:
        groups[_group_of(run)].runs.append(run)
    return [group for group in groups.values() if group.runs]


def _group_of(run: Result) -> str:
    if run.is_being_built:
        return "running"
    if run.status == "waiting_for_user":
        return "questions"
    if run.status != "completed":
        return "failures"
    if not run.changed and not run.unproven:
        return "skipped"
    if run.applied:
        return "applied"
    return "concerns" if run.unproven else "clean"


@dataclass(frozen=True)
class _Saved:
    token: str
    port: int
    format_version: int = 1


def listen(project: Project, port: int | None, new_token: bool) -> tuple[str, Callable[[], None]]:
    """The address, and what serves it until Ctrl-C. Port and token are kept, so an open page survives a restart."""
    # Not under `.hornet/`, which people hand on as evidence.
    file = data_folder() / "pages" / f"{fingerprint(str(project.root))[:16]}.json"
    saved = _Saved(secrets.token_urlsafe(24), 0)
    with suppress(FileNotFoundError, msgspec.DecodeError):
        saved = msgspec.json.decode(file.read_bytes(), type=_Saved)
    token = secrets.token_urlsafe(24) if new_token else saved.token
    listener = _bound(port, saved.port)
    port = listener.getsockname()[1]
    durable.write(file, msgspec.json.encode(_Saved(token, port)), mode=0o600)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(project, token, port), sockets=[listener], threads=8, max_request_body_size=2**20
    )
    return f"http://{LOOPBACK}:{port}/?token={token}", server.run


def _bound(wanted: int | None, last: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, last if wanted is None else wanted))
    except OSError as error:
        if wanted is None:
            return socket.create_server((LOOPBACK, 0))
        cause = os.strerror(error.errno or 0)
        raise BadInput(f"Cannot listen on port {wanted}: {cause}. Pass another --port, or none.") from None

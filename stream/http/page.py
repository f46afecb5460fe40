"""The live page's files. They hold no data, and may load nothing from anywhere else."""

from importlib.resources import files

from urnstream.stream.http.messages import Response, Route, fixed

_CONTENT_TYPES = {
    "html": b"text/html; charset=utf-8",
    "css": b"text/css; charset=utf-8",
    "js": b"text/javascript; charset=utf-8",
    "svg": b"image/svg+xml",
}
_HEADERS = (
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),
)


def page_routes() -> dict[str, Route]:
    routes = {}
    for file in files("urnstream.stream").joinpath("page").iterdir():
        if content_type := _CONTENT_TYPES.get(file.name.rpartition(".")[2]):
            path = "/" if file.name == "index.html" else f"/page/{file.name}"
            routes[path] = fixed(Response(file.read_bytes(), content_type, headers=_HEADERS))
    return routes

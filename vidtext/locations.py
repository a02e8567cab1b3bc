"""Tells a URL or a pipeline from a path, and keeps their secrets out of everything that is shown or stored."""

import os
import re
import stat
from urllib.parse import quote, unquote, urlsplit

PIPELINE_PREFIX = "gst:"
STDIN = "-", "/dev/stdin"
HIDDEN = "***"
SCHEME = r"[a-zA-Z][\w+.-]+:"
LABELS = "(?i:password|passwd|pass|pwd|token|key|auth|secret|signature|sig)="
# Where servers put keys in a path: after a label, or as a long jumble.
PATH_SECRETS = (
    rf"({LABELS})[^/&;]+"
    r"|(?<=/)(?=[a-z0-9_-]*[A-Z][\w-]*[a-z]|[a-z_-]*\d[\d_-]*[a-z][a-z_-]*\d)[\w-]{16,}(?=/|$)"
)
NAMED_QUERY = r"[\w.%\[\]-]+="
SIGNS_OF_A_URL = "|".join(
    [
        r"(?s)(?!(?<=^.):\\):.*@",  # a password, but not C:\
        r"(?<=\w\w):/",  # a scheme that has lost a slash
        r"[?#].*=|\.\w+\?.",  # a query
        LABELS,
    ]
)


def is_url(location: str) -> bool:
    return bool(re.match(f"{SCHEME}//", location)) and not os.path.exists(location)


def is_pipe(location: str) -> bool:
    """Whether it can be read only once."""
    return location in STDIN or (os.path.exists(location) and stat.S_ISFIFO(os.stat(location).st_mode))


def public_name(location: str) -> str:
    """A URL loses its user, password, query and keys, and a pipeline all but the names of its elements."""
    if location.startswith(PIPELINE_PREFIX):
        unquoted = re.sub(r""""[^"]*"|'[^']*'|(?<=\S)!(?=\S)""", "", location.removeprefix(PIPELINE_PREFIX))
        return PIPELINE_PREFIX + " ! ".join(re.findall(r"(?:^|!)\s*([\w/-]+)", unquoted))
    return hide_in_url(location) if is_url(location) else hide_in_path(location)


def hide_in_url(url: str) -> str:
    """A password that was typed unescaped can pass for a host, a path and a query. If in doubt, both readings hide."""
    start = re.match(f"({SCHEME}/+)?", url)[0]  # type: ignore[index]
    rest = url.removeprefix(start)
    parts = urlsplit("//" + quote(rest, safe=":/?#@", errors="surrogateescape"))  # or a [ in a password is an error
    authority, path, query = (unquote(part, errors="surrogateescape") for part in parts[1:4])
    tail = rest[len(authority + path) :]
    if ":" in authority or not path:
        if "@" in tail and not (path and re.match(NAMED_QUERY, query)):
            return start + HIDDEN
        if "@" in path:
            if re.search(f"{LABELS}.*@", path) or start.lower().startswith("rtmp"):
                return start + HIDDEN
            host, slash, path = path.rpartition("@")[2].partition("/")
            authority, path = f"@{host}", slash + path
    if start.lower().startswith("rtmp"):  # all that follows the application is the stream's key
        path = re.sub(r"(?s)^(/[^/]+/).+", rf"\1{HIDDEN}", path)
    host = re.sub(r"(?s).*@", f"{HIDDEN}@", authority)
    return start + re.sub(PATH_SECRETS, rf"\1{HIDDEN}", host + path) + (tail and tail[0] + HIDDEN)


def hide_in_path(path: str) -> str:
    """One that names no file may be a URL whose scheme was forgotten, mistyped or joined to a folder."""
    if not (sign := re.search(SIGNS_OF_A_URL, path)) or os.path.exists(path):
        return path
    start = path.rfind("/", 0, sign.start()) + 1
    if sign[0].startswith(":"):
        return path[:start] + hide_in_url(path[start:])
    return path[:start] + hide_in_url(f"/{path[start:]}")[1:]  # the host has gone by


def without_secrets(message: str) -> str:
    """For text from a library. A path has lost one of a URL's two slashes."""

    def hide(word: re.Match[str]) -> str:
        url = re.fullmatch(rf"([^:?]*?)\b({SCHEME}/.*)", word[0])
        return url[1] + hide_in_url(url[2]) if url else hide_in_path(word[0])

    return re.sub(r"[^\s('\"]\S*[^\s:,)'\"]", hide, message)

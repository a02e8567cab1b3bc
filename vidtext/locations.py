"""Tells a URL or a pipeline from a path, and keeps their secrets out of everything that is shown or stored."""

import os
import re

PIPELINE_PREFIX = "gst:"
HIDDEN = "***"
# Where servers put keys in a path: after a name, at the end of an RTMP address, or as a long jumble.
PATH_SECRETS = re.compile(
    r"(?i:(?<=password=)|(?<=pass=)|(?<=pwd=)|(?<=token=)|(?<=key=)|(?<=auth=))[^/&;]+"
    r"|(?<=/)(?=[a-z0-9_-]*[A-Z][\w-]*[a-z]|[a-z_-]*\d[\d_-]*[a-z][a-z_-]*\d)[\w-]{16,}(?=/|$)"
)


def is_url(location: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", location)) and not os.path.exists(location)


def public_name(location: str) -> str:
    """A URL loses its user, password, query and keys, and a pipeline all but the names of its elements."""
    if location.startswith(PIPELINE_PREFIX):
        unquoted = re.sub(r""""[^"]*"|'[^']*'|(?<=\S)!(?=\S)""", "", location.removeprefix(PIPELINE_PREFIX))
        return PIPELINE_PREFIX + " ! ".join(re.findall(r"(?:^|!)\s*([\w/-]+)", unquoted))
    return hide_in_url(location) if is_url(location) else location


def hide_in_url(url: str) -> str:
    url = re.sub(r"(?s)([?#]).*", rf"\1{HIDDEN}", re.sub(r"(?s)(:/+).*@", rf"\1{HIDDEN}@", url))
    return PATH_SECRETS.sub(HIDDEN, re.sub(r"(?i)^(rtmp\w*:/+[^/]+/[^/]+/).+", rf"\1{HIDDEN}", url))


def without_secrets(message: str) -> str:
    """For text from a library. A path has lost one of a URL's two slashes."""
    return re.sub(r"\b[a-zA-Z][\w+.-]+:/\S*[^\s:,)'\"]", lambda url: hide_in_url(url[0]), message)

"""No password, key or signature of a URL reaches anything that is shown or stored."""

import os
import re
import string
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vidtext
from tests.library import contents, rows_in, serving
from vidtext.batch.folder import parts_of
from vidtext.locations import public_name, without_secrets

SECRET = "zqx"


def secrets(signs):
    """Every piece between two signs can be recognised."""
    return st.lists(st.sampled_from(signs), max_size=3).map(lambda chosen: SECRET + "".join(s + SECRET for s in chosen))


ANY_SIGN = [*"@@::/?#&", *string.punctuation, "é"]
# A password that holds a path and then ?name= is, letter for letter, a query. No reading can hide it.
PASSWORDS = secrets(ANY_SIGN).filter(lambda text: "?" not in text or "=" not in text)
URLS = st.tuples(
    st.sampled_from(["http://", "HTTPS://", "rtsp://", "rtmp://", "s3://", "", "//", "http:/", "http//", " http://"]),
    st.just("") | st.tuples(st.sampled_from(["me:", ":", "me:12", "a@b.c:"]), PASSWORDS, st.just("@")).map("".join),
    st.sampled_from(["host", "host:8080", "[::1]:554"]),
    st.sampled_from(["/v.mp4", "/a/v@2x.mp4", "/"]) | secrets("@:=+").map("/user=me&password={}&channel=1".format),
    st.just("") | st.tuples(st.sampled_from(["?k=", "?id=a@b.example&Sig=", "#t="]), secrets(ANY_SIGN)).map("".join),
).map("".join)


@settings(max_examples=2000)
@given(URLS)
def test_no_secret_survives_in_a_name_or_a_message(url):
    names = [
        name for form in (url, str(Path(url)), os.path.abspath(url)) for name in (public_name(form), *parts_of(form))
    ]
    messages = [without_secrets(text.format(url)) for text in ("{}: refused", "cannot open {!r}", "Error(url='{}')")]
    assert SECRET not in " ".join([*names, *messages, public_name(f"gst:rtspsrc location={url!r} ! decodebin")])


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("http://host/v.mp4?id=a@b.example&Signature=zqx", "http://host/v.mp4?***"),
        ("http://me:z@q x@[::1]:80/v%201.mp4?password=p@zqx", "http://***@[::1]:80/v%201.mp4?***"),
        ("me:zqx@host/v.mp4", "***@host/v.mp4"),
        ("rtsp://me:zq#x@host/live", "rtsp://***"),
        *((name, name) for name in ("s3://films/a@2x.mp4", "C:\\films\\a@2x.mp4", "12:30.mp4", "what?.mp4")),
    ],
)
def test_what_is_no_secret_is_still_shown(given, shown):
    assert public_name(given) == without_secrets(shown) == shown


def test_a_file_keeps_its_name(tmp_path):
    (path := tmp_path / "12:30 @home?a=b.mp4").touch()
    assert public_name(str(path)) == str(path)


def test_no_secret_reaches_a_result_a_report_an_error_or_a_batch(vidtext_cli, ffmpeg, scorer, tmp_path):
    ffmpeg("v.mkv", "-c copy -t 1")
    (made := tmp_path / "made").mkdir()
    forms = "http://{}?id=a@b.example&Signature=zqx", "http://me:zqx@{}?password=p@zqx#zqx", "me:zqx zqx@{}", "{}?k=zqx"
    told = []
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as host:
        urls = [form.format(f"{host}/{name}") for name in ("v.mkv", "gone.mkv") for form in forms]
        for number, url in enumerate(urls):
            outputs = vidtext.Outputs([made / f"{number}.{suffix}" for suffix in ("json", "html", "edl", "mkv")])
            try:
                vidtext.export(vidtext.scan(url, scorer=scorer), outputs, video=url)
            except vidtext.SourceError as error:
                told += traceback.format_exception(error)
        options = "--out-dir", made / "batch", "--format", "html,edl", "--workers", 1
        (tmp_path / "list.txt").write_text("\n".join(urls))
        runs = [vidtext_cli("batch", tmp_path / "list.txt", *options), vidtext_cli("scan", *urls)]
        runs += [vidtext_cli("batch", urls[2], "--out-dir", made / "alone"), vidtext_cli("watch", *urls[:4])]
    assert [row["status"] for row in rows_in(made / "batch")] == ["complete"] * 2 + ["failed"] * 6
    assert len(list(made.glob("*.html"))) == 2
    told += [run.stdout + run.stderr for run in runs]
    told += [name + ("" if name.endswith(".mkv") else data.decode()) for name, data in contents(made).items()]
    assert [text for text in told if re.search(r"(?<![\w+])zqx(?![\w+])", text)] == []  # and not by chance in base64

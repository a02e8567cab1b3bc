import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtext import Expect, Forbid, Settings, UsageError, read_streams
from vidtext.core.records.notices import GROUPS, slugs
from vidtext.locations import public_name, without_secrets

CONFIG = """
max_gap = 1
[streams.lobby]
url = "rtsp://me:${PASSWORD}@host/live?key=${KEY}"
exclude = [[0, 0, 0.3, 0.1]]
[streams."Tür 2"]
url = "${WHOLE}"
transport = "udp"
max_gap = 0.5
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_streams_get_their_own_settings_and_secrets(tmp_path, monkeypatch, encoding, newline):
    for name, value in {"PASSWORD": "p@ss/#1", "KEY": "abc", "WHOLE": "rtsp://a:b@c/d"}.items():
        monkeypatch.setenv(name, value)
    (path := tmp_path / "streams.toml").write_text(CONFIG, encoding, newline=newline)
    lobby, door = read_streams(path, Settings(threshold=0.8))
    assert (lobby.url, door.url) == ("rtsp://me:p%40ss%2F%231@host/live?key=abc", "rtsp://a:b@c/d")
    assert (lobby.settings.max_gap, lobby.settings.threshold, len(lobby.settings.exclude)) == (1, 0.8, 1)
    assert (door.name, door.transport, door.settings.max_gap) == ("Tür 2", "udp", 0.5)
    assert "p%40ss" not in repr(lobby)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[streams.a]\nurl = "${UNSET_SECRET}"', "UNSET_SECRET is not set"),
        ('[streams.a]\nurl = "x"\ntreshold = 0.5', "'treshold' is not one of"),
        ('[streams.a]\nurl = "x"\nroi = [0, 0, 1, 1]', "roi"),
        ('[streams.a]\nurl = "x"\nthreshold = 75', "between 0 and 1"),
        ("[streams.a]\nurl = rtsp://a:hunter2@b", "line 2"),
        ('[[streams]]\nurl = "x"', r"\[streams.NAME\]"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "streams.toml").write_text(text)
    with pytest.raises(UsageError, match=cause) as error:
        read_streams(path)
    assert "hunter2" not in str(error.value)


ALERTS = """
events = "alerts"
expect.logo = { area = [0.75, 0, 1, 0.2], within = 3 }
[streams.a]
url = "x"
kind = "Subtitles, caption"
forbid.slate = { pattern = "media offline", cooldown = 60 }
[streams.b]
url = "y"
events = ["track_text", "gap"]
expect.logo = { kind = ["logo"] }
"""


def test_alerts_and_events_are_shared_unless_a_stream_has_its_own(tmp_path):
    (path := tmp_path / "streams.toml").write_text(ALERTS)
    a, b = read_streams(path)
    assert a.alerts == [
        Expect("logo", (0.75, 0, 1, 0.2), within=3),
        Forbid("slate", pattern="media offline", cooldown=60),
    ]
    assert (a.events, a.settings.kind) == (GROUPS["alerts"], ("subtitle", "caption"))
    assert (b.events, b.alerts) == (("track_text", "gap"), [Expect("logo", kind="logo")])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("expect.logo.withn = 3", "expect.logo: 'withn' is not one of area"),
        ('expect.logo.within = "3s"', "expect.logo: within: Expected"),
        ("expect.logo.within = nan", "expect.logo: within is"),
        ("expect.logo.area = [1440, 0, 1920, 200]", "expect.logo: area is"),
        ('expect.logo.kind = "bug"', "expect.logo: a kind is"),
        ("expect.within = 3", "expect: each alert is a table"),
        ("forbid.slate.within = 3", "forbid.slate: 'within' is not"),
        ("forbid.slate.cooldown = -1", "forbid.slate: cooldown is"),
        ('forbid.slate.pattern = "(a"', "forbid.slate: pattern is not"),
        ('forbid.slate.pattern = "slate|"', "forbid.slate: pattern 'slate|' would match any"),
        ("roi = [[0, 0.5, 1, 1]]\nexpect.logo.area = [0, 0, 1, 0.2]", "expect.logo: area is left out"),
        ("expect.a = {}\nforbid.a = {}", "two alerts are named 'a'"),
        ('events = ["mising"]', "events are some of"),
    ],
)
def test_a_mistake_names_its_stream_and_key(tmp_path, line, cause):
    (path := tmp_path / "streams.toml").write_text(f'[streams.one]\nurl = "x"\n{line}')
    with pytest.raises(UsageError, match=re.escape(f"stream one: {cause}")):
        read_streams(path)


def test_a_pattern_ignores_case_and_rows_and_cannot_hang():
    assert Forbid("a", pattern="me\u0301dia\xa0offline").finds("MÉDIA\nOFFLINE")
    assert not Forbid("a", pattern="(a+)+$").finds("a" * 10_000 + "!")


@given(st.lists(st.text("a_2/+# .\0é"), unique=True))
def test_slugs_are_safe_and_distinct(names):
    found = slugs(names)
    assert len(set(found)) == len(names) and all(re.fullmatch(r"\w+", slug) for slug in found)
    assert all(slug == name for slug, name in zip(found, names, strict=True) if re.fullmatch(r"\w{1,64}", name))


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:hunter2@host/live",
        "rtsp://me:a@b/hunter2@host/live",
        "http://host:8080/v.mp4?id=a@b.example&Signature=hunter2",
        "http://host/v.mp4?password=p@hunter2",
        "https://host/a.m3u8?token=hunter2",
        "rtsp://host/user=me&password=hunter2&channel=1",
        "rtmp://host/live/hunter2",
        "rtsps://host:7441/hunter2Kx93LmQp0",
    ],
)
def test_secrets_are_hidden(url):
    for shown in public_name(url), without_secrets(f"cannot open '{url}': refused"):
        assert "hunter2" not in shown and "host" in shown
    assert public_name(f"gst:rtspsrc location={url} user-pw=hunter2 ! decodebin") == "gst:rtspsrc ! decodebin"


def test_a_plain_url_is_shown_whole():
    for url in "rtsp://10.0.0.5:554/Streaming/Channels/101", "https://host/a/BigBuckBunny_320x180.mp4":
        assert public_name(url) == url

import pytest

from vidtext import Settings, UsageError, read_streams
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

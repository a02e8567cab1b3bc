"""Playlists, on disk and over HTTP, and certificates."""

import subprocess
import time
from pathlib import Path

import pytest

import vidtext
from tests.camera import free_port
from tests.clips import TIMES, spans_of, times_of
from tests.runners.test_live import until
from tests.servers import behind_tls, make_certificate, serving

HLS = "-c copy -hls_time 1 -hls_list_size 0"


@pytest.fixture
def web(tmp_path):
    with serving(tmp_path) as server:
        yield server


@pytest.fixture(params=["disk", "http"])
def place(request, tmp_path):
    return request.getfixturevalue("web").url if request.param == "http" else tmp_path


@pytest.mark.parametrize("kind", ["mpegts", "fmp4", "encrypted", "ranges"])
def test_a_whole_playlist(ffmpeg, scorer, place, tmp_path, kind):
    (tmp_path / "a.key").write_bytes(bytes(range(16)))
    (tmp_path / "key.txt").write_text(f"a.key\n{tmp_path / 'a.key'}\n")
    special = {"encrypted": f"-hls_key_info_file {tmp_path / 'key.txt'}", "ranges": "-hls_flags single_file"}
    option = special.get(kind, f"-hls_segment_type {kind}")
    ffmpeg("a.m3u8", f"{HLS} {option}")
    result = vidtext.scan(f"{place}/a.m3u8", scorer=scorer)
    assert (result.status, times_of(result), result.source.frames) == ("complete", TIMES, 100)


@pytest.mark.parametrize(("lost", "found"), [(0, TIMES[1:]), (2, TIMES), (3, TIMES[:1])])
def test_a_missing_segment_is_unread(ffmpeg, scorer, place, tmp_path, lost, found):
    ffmpeg("a.m3u8", HLS)
    (tmp_path / f"a{lost}.ts").unlink()
    result = vidtext.scan(f"{place}/a.m3u8", scorer=scorer)
    assert (result.unread, times_of(result)) == ([pytest.approx((lost, lost + 1), abs=0.2)], found)


def test_an_error_page_in_place_of_the_last_segment_is_unread(ffmpeg, scorer, tmp_path):
    path = ffmpeg("a.m3u8", HLS)
    (tmp_path / "a3.ts").write_text("<html>Please sign in</html>")
    assert vidtext.scan(path, scorer=scorer).unread == [pytest.approx((3, 4), abs=0.2)]


def test_a_playlist_that_is_still_being_written_is_read_from_its_start(ffmpeg, scorer):
    result = vidtext.scan(ffmpeg("odd #1?.m3u8", f"{HLS} -hls_flags omit_endlist"), scorer=scorer)
    assert (result.unread, times_of(result)) == ([(4, 4.04)], TIMES)


def test_a_missing_segment_ends_only_its_own_stream_in_a_watch(ffmpeg, clip, scorer, web, tmp_path):
    ffmpeg("a.m3u8", HLS)
    (tmp_path / "a3.ts").unlink()
    notices = list(vidtext.watch([f"{web.url}/a.m3u8", clip], scorer=scorer, duration=60))
    assert {n.reason for n in notices if n.event == "disconnected"} == {"is damaged or cut short", "finished"}


def test_a_live_playlist_is_read_again_as_it_grows(ffmpeg, scorer, web):
    whole = (path := ffmpeg("a.m3u8", HLS)).read_text()
    path.write_text(whole[: whole.rindex("#EXTINF")])
    with vidtext.watch(f"{web.url}/a.m3u8", scorer=scorer, duration=60) as watch:
        notices = until(watch, "connected")
        path.with_suffix(".new").write_text(whole)
        path.with_suffix(".new").replace(path)
        notices += until(watch, "disconnected")
    assert spans_of(notices) == TIMES


def test_a_password_in_the_url_opens_the_segments_too(ffmpeg, scorer, web):
    ffmpeg("a.m3u8", HLS)
    web.login = "me:p@ss"
    assert times_of(vidtext.scan(f"{web.url}/a.m3u8".replace("//", "//me:p%40ss@"), scorer=scorer)) == TIMES
    with pytest.raises(vidtext.SourceError, match="refused the user name"):
        vidtext.scan(f"{web.url}/a.m3u8".replace("//", "//me:wrong@"), scorer=scorer)


def test_a_playlist_under_another_name_that_redirects(ffmpeg, scorer, web):
    ffmpeg("a.m3u8", HLS)
    assert times_of(vidtext.scan(f"{web.url}/moved/on", scorer=scorer)) == TIMES


def test_only_one_variant_of_a_master_playlist_is_fetched(ffmpeg, scorer, web, tmp_path):
    ffmpeg("high.m3u8", HLS)
    ffmpeg("low.m3u8", "-vf scale=320:180 -preset ultrafast")
    variants = ("RESOLUTION=320x180", "low"), ("RESOLUTION=640x360", "high"), ('CODECS="mp4a.40.2"', "sound")
    lines = [f"#EXT-X-STREAM-INF:BANDWIDTH=9,{about}\r\n{name}.m3u8\r\n" for about, name in variants]
    (tmp_path / "a.m3u8").write_text("#EXTM3U\r\n" + "".join(lines), "utf-8-sig")
    result = vidtext.scan(f"{web.url}/a.m3u8", scorer=scorer)
    assert (times_of(result), result.source.stream, [s.width for s in result.source.other_streams]) == (TIMES, 1, [320])
    assert web.asked == ["/a.m3u8", "/high.m3u8", *(f"/high{n}.ts" for n in range(4))]
    assert vidtext.scan(f"{web.url}/a.m3u8", scorer=scorer, stream=0).source.width == 320


def test_a_remote_playlist_opens_no_local_file(ffmpeg, scorer, web, tmp_path):
    segment = ffmpeg("a.ts", "-c copy").as_uri()
    (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{segment}\n#EXT-X-ENDLIST\n")
    with pytest.raises(vidtext.SourceError, match="may not open file"):
        vidtext.scan(f"{web.url}/a.m3u8", scorer=scorer)


def test_a_joined_stream_over_http_is_followed_or_said_to_be_unread(ffmpeg, scorer, web, tmp_path):
    first = ffmpeg("a.ts", "-c copy").read_bytes()
    for name, options in ("pid", ""), ("programme", "-mpegts_service_id 7 -mpegts_pmt_start_pid 900"):
        second = ffmpeg(f"{name}.ts", f"-c copy -mpegts_start_pid 512 {options}")
        second.write_bytes(first * 2 + second.read_bytes())
    assert len(vidtext.scan(f"{web.url}/pid.ts", scorer=scorer).segments) == 6
    assert vidtext.scan(f"{web.url}/programme.ts", scorer=scorer).status == "incomplete"


@pytest.fixture(params=["https", "hls", "segments", "rtsps", "rtmps"])
def secure_url(request, ffmpeg, clip, camera, web, tmp_path):
    certificate, port, sender = make_certificate(tmp_path / "own.pem"), web.server_port, None
    playlist = ffmpeg("a.m3u8", HLS)
    ffmpeg("a.mkv", "-c copy")
    if request.param == "rtsps":
        port = camera().start().port
    elif request.param == "rtmps":
        words = f"-v error -nostdin -i {clip} -c copy -f flv -listen 1 rtmp://127.0.0.1:{(port := free_port())}/live/a"
        sender = subprocess.Popen(["ffmpeg", *words.split()])
        while sender.poll() is None and f"0100007F:{port:04X} " not in Path("/proc/net/tcp").read_text():
            time.sleep(0.05)
    with behind_tls(port, certificate) as secure_port:
        host = f"127.0.0.1:{secure_port}"
        (tmp_path / "plain.m3u8").write_text(playlist.read_text().replace("\na", f"\nhttps://{host}/a"))
        yield {
            "https": f"https://{host}/a.mkv",
            "hls": f"https://{host}/a.m3u8",
            "segments": f"{web.url}/plain.m3u8",
            "rtsps": f"rtsps://{host}/live",
            "rtmps": f"rtmps://{host}/live/a",
        }[request.param]
    if sender:
        sender.kill()
        sender.wait()


def test_a_certificate_is_refused_by_name_until_it_is_trusted(secure_url, scorer, tmp_path, monkeypatch):
    with pytest.raises(vidtext.SourceError, match=r"certificate is not trusted \(self.signed"):
        vidtext.scan(secure_url, scorer=scorer)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    assert times_of(vidtext.scan(secure_url, scorer=scorer, end=1.5)) == TIMES[:1]


@pytest.mark.parametrize("name", ["a.mkv", "a.m3u8"])
def test_a_trusted_certificate_of_another_host_is_refused(ffmpeg, scorer, web, tmp_path, monkeypatch, name):
    ffmpeg(name, "-c copy")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate := make_certificate(tmp_path / "own.pem", "127.0.0.2")))
    with behind_tls(web.server_port, certificate) as port, pytest.raises(vidtext.SourceError, match="mismatch"):
        vidtext.scan(f"https://127.0.0.1:{port}/{name}", scorer=scorer)


def test_a_protocol_that_the_wheel_lacks_names_the_way_round(scorer):
    with pytest.raises(vidtext.SourceError, match=r"no srt protocol.*gst:"):
        vidtext.scan(f"srt://127.0.0.1:{free_port()}", scorer=scorer)

import json
import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import vidtext
from tests import fading
from tests.clips import frame_times, probe
from vidtext import Outputs, Settings
from vidtext.sources.video import Video

HDR = (
    "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -color_primaries bt2020 -color_trc smpte2084 "
    "-colorspace bt2020nc -x265-params log-level=0:max-cll=1000,400:"
    "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
)
LOOKS = "codec_name,pix_fmt,width,height,sample_aspect_ratio,color_range,color_space,color_transfer,color_primaries"
WITH_TEXT = "-ss 1.32 -t 0.2"


def displayed(path):
    return [item.picture.rgb(item.picture.size) for item in Video(str(path)).read() if isinstance(item, vidtext.Frame)]


def looks(path):
    [stream] = probe(path, "v", f"stream={LOOKS},field_order:stream_side_data=rotation")["streams"]
    return {"sample_aspect_ratio": "1:1", "color_range": "tv"} | stream


@pytest.fixture
def redacted(scorer, tmp_path):
    def redact(source, name, style="blur", **options):
        result = vidtext.scan(source, Settings(every_frame=True), scorer=scorer)
        assert result.tracks
        vidtext.export(result, Outputs([tmp_path / name], redact=style, **options))
        return tmp_path / name

    return redact


@pytest.mark.parametrize("style", ["blur", "fill", "inpaint"])
def test_no_frame_shows_a_fading_line_or_a_flash(examined, tmp_path, style):
    vidtext.export(examined, Outputs([tmp_path / "a.mp4"], redact=style))
    fading.assert_hidden(displayed(tmp_path / "a.mp4"))


def test_the_command_examines_every_frame_and_leaves_nothing_to_read(vidtext_cli, clip, tmp_path):
    from rapidocr import EngineType, RapidOCR

    outputs = [word for name in ("a.mp4", "a.jpg") for word in ("--out", tmp_path / name)]
    assert vidtext_cli("scan", clip, "--redact", "blur", *outputs).returncode == 0
    fading.assert_hidden(copy := displayed(tmp_path / "a.mp4"))
    engines = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Rec")}
    read = RapidOCR(params=engines | {"Global.use_cls": False, "Det.limit_side_len": 216})
    assert "harbour" in read(displayed(clip)[35]).txts[0]
    assert not any(read(picture).txts for picture in (copy[22], copy[35], copy[70], *displayed(tmp_path / "a.jpg")))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hdr.mp4", HDR),
        ("wide.mkv", "-vf scale=288:216,setsar=4/3 -pix_fmt yuvj422p -c:v libx264"),
        ("fields.mp4", "-flags +ildct -top 1 -colorspace smpte170m -color_primaries bt470bg -color_trc bt709"),
        ("master.mov", "-c:v prores_ks -pix_fmt yuv422p10le -colorspace bt709 -color_primaries bt709 -color_trc bt709"),
        ("tape.mov", "-c:v prores_ks -flags +ildct -top 0 -field_order bb"),
        ("archive.mkv", "-c:v ffv1 -vf scale=301:215,setsar=14/11 -pix_fmt yuv444p16le"),
        ("web.mkv", "-c:v libvpx-vp9 -deadline realtime"),
    ],
)
def test_the_copy_is_like_its_source(ffmpeg, redacted, name, options):
    source = ffmpeg(name, f"{WITH_TEXT} {options}")
    copy = redacted(source, f"copy {name}", "inpaint")
    assert looks(copy) == looks(source) and frame_times(copy) == frame_times(source)
    before, after = (cv2.resize(displayed(path)[0], fading.SIZE) for path in (source, copy))
    assert fading.trace(before, 35) > 50 > 2 > abs(fading.trace(after, 35))
    assert np.abs(before.astype(int) - after)[:100].mean() < 1


@pytest.mark.parametrize("codec", [None, "h264", "av1"])
def test_hdr_metadata_is_kept(ffmpeg, redacted, codec):
    def metadata(path):
        with av.open(path) as container:
            frame = next(container.decode(video=0))
            ratios = np.frombuffer(bytes(frame.side_data["MASTERING_DISPLAY_METADATA"]), np.int32)[:20]
            levels = np.frombuffer(bytes(frame.side_data["CONTENT_LIGHT_LEVEL"]), np.int32)
            return [*ratios[::2] / ratios[1::2], *levels, frame.color_trc, frame.format.components[0].bits]

    source = ffmpeg("a.mp4", f"{WITH_TEXT} {HDR}")
    assert metadata(redacted(source, "b.mkv", codec=codec)) == pytest.approx(metadata(source), abs=1e-4)


def test_a_phone_video_keeps_its_rotation_its_uneven_times_and_its_sound(ffmpeg, redacted):
    options = "-vf \"transpose=1,select='not(between(n,8,15))'\" -fps_mode vfr -t 1.6 -c:a aac"
    source = ffmpeg(
        "b.mp4", "-c copy -metadata:s:v rotate=90", ffmpeg("a.mp4", options, input_options="-f lavfi -i sine")
    )
    copy = redacted(source, "c.mp4", "fill")
    assert looks(copy) == looks(source) and looks(copy)["side_data_list"][0]["rotation"] == 90
    assert frame_times(copy) == pytest.approx(frame_times(source), abs=0.001)
    packets = [probe(path, "a", "packet=pts_time,size")["packets"] for path in (source, copy)]
    assert [(one["pts_time"], one["size"]) for one in packets[0]] == [
        (one["pts_time"], one["size"]) for one in packets[1]
    ]
    assert displayed(copy)[-1][fading.letters(35)].max() < 8 < displayed(copy)[-1][:100].min()


def test_rgb_becomes_yuv_of_the_same_colours(ffmpeg, redacted):
    source = ffmpeg("a.mkv", f"{WITH_TEXT} -c:v png")
    assert np.abs(displayed(redacted(source, "b.mp4"))[0].astype(int) - displayed(source)[0])[:100].mean() < 1.5


def test_the_codec_and_the_quality_can_be_chosen(ffmpeg, redacted):
    source = ffmpeg("a.mp4", WITH_TEXT)
    good, poor = (redacted(source, f"{n}.mp4", codec="hevc", quality=n) for n in (5, 45))
    assert looks(good)["codec_name"] == "hevc" and good.stat().st_size > 1.5 * poor.stat().st_size


def test_what_could_not_be_examined_is_black(ffmpeg, scorer, tmp_path):
    data = bytearray((source := ffmpeg("a.ts", "-g 10 -bf 0")).read_bytes())
    start = 188 * (len(data) // 188 // 2)
    source.write_bytes(data[:start] + data[start + 188 * 12 :])
    result = vidtext.scan(source, Settings(every_frame=True), scorer=scorer)
    vidtext.export(result, Outputs([copy := tmp_path / "b.mp4"], redact="blur"))
    [(start_s, end_s)] = result.unread
    black_s = [time_s for time_s, picture in zip(frame_times(copy), displayed(copy), strict=True) if picture.max() < 8]
    assert black_s == [time_s for time_s in frame_times(copy) if start_s - 0.01 < time_s < end_s - 0.01]
    assert black_s[0] == pytest.approx(start_s, abs=0.001)


def test_only_the_kinds_that_are_asked_for_are_hidden_and_a_box_can_be_added(examined, tmp_path):
    added = replace(
        examined.tracks[0], start=0, end=0.2, kind="logo", path=None, box=examined.tracks[0].box.shifted(0, -0.5)
    )
    result = vidtext.narrowed(replace(examined, tracks=[*examined.tracks, added]), kind=["logo"])
    vidtext.export(result, Outputs([tmp_path / "a.mp4"], redact="fill"))
    picture = displayed(tmp_path / "a.mp4")[35]
    assert fading.trace(picture, 35) > 100 and picture[added.box.scaled(*fading.SIZE).slices].max() < 8


def test_an_image_keeps_its_depth_and_profile_but_no_other_metadata(redacted, tmp_path):
    picture = list(fading.pictures())[35]
    (exif := Image.Exif()).update({0x0112: 6, 0x010E: "harbour"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif, icc_profile=profile, quality=95)
    for copy in redacted(tmp_path / "a.jpg", "b.jpg"), redacted(tmp_path / "a.jpg", "b.png"):
        assert b"harbour" not in copy.read_bytes() and Image.open(copy).info["icc_profile"] == profile
        assert abs(fading.trace(np.asarray(Image.open(copy)), 35)) < 2
    deep = np.asarray(picture.convert("RGBA")).astype(np.uint16) * 256 + 7
    cv2.imwrite(tmp_path / "deep.png", deep)
    copy = cv2.imread(redacted(tmp_path / "deep.png", "c.png", "fill"), cv2.IMREAD_UNCHANGED)
    assert (copy[:100] == deep[:100]).all() and not copy[fading.letters(35)][:, :3].any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.mp4", {"redact": "smudge"}, "blur, fill, inpaint"),
        ("a.srt", {"redact": "blur"}, "needs a video or an image"),
        ("a.mp4", {"redact": "blur", "blank": True}, "--blank"),
        ("a.mp4", {"codec": "hevc"}, "made with --redact"),
        ("a.mp4", {"redact": "blur", "codec": "divx"}, "h264, hevc"),
        ("a.mp4", {"redact": "blur", "codec": "prores"}, r"\.mov or \.mkv"),
        ("a.mkv", {"redact": "blur", "codec": "ffv1", "quality": 3}, "no quality"),
        ("a.mp4", {"redact": "blur", "quality": 90}, "to 51"),
    ],
)
def test_wrong_options_are_refused(examined, tmp_path, name, options, message):
    with pytest.raises(vidtext.UsageError, match=message):
        vidtext.export(examined, Outputs([tmp_path / name], **options))


def test_no_copy_is_made_of_a_sampled_scan_or_over_another_video(examined, clip, tmp_path):
    with pytest.raises(vidtext.UsageError, match="--every-frame"):
        sampled = replace(examined, settings=examined.settings | {"every_frame": False})
        vidtext.export(sampled, Outputs([tmp_path / "a.mp4"], redact="blur"))
    for path in clip, shutil.copy(clip, tmp_path):
        with pytest.raises(vidtext.OutputError, match="not be overwritten"):
            vidtext.export(examined, Outputs([path], redact="blur"))


def test_a_batch_makes_a_copy_again_only_if_its_options_change(clip, tmp_path):
    def is_skipped(**options):
        found = []
        style = Outputs(redact="blur", **options)
        vidtext.scan_many(clip, tmp_path, formats=["mp4"], style=style, progress=lambda one, _: found.append(one))
        return found[0].skipped

    assert [is_skipped(), is_skipped(), is_skipped(quality=20)] == [False, True, False]
    assert json.loads((tmp_path / "clip.mp4.json").read_bytes())["settings"]["every_frame"]
    fading.assert_hidden(displayed(tmp_path / "clip.mp4.redacted.mp4"))

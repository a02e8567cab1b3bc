import io
import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import vidtext
from samples.make import landscape, write_clip
from tests import fading
from tests.clips import frame_times
from vidtext import Outputs
from vidtext.sinks.png import png_of


def masks_in(folder):
    return [cv2.imread(path, cv2.IMREAD_UNCHANGED) for path in sorted(folder.iterdir())]


@pytest.fixture(scope="module")
def folder(examined, scorer, tmp_path_factory):
    vidtext.export(examined, Outputs(masks=(folder := tmp_path_factory.mktemp("masks") / "new")), scorer=scorer)
    return folder


def test_each_frame_has_a_black_and_white_png_under_its_number(folder):
    assert sorted(os.listdir(folder)) == [f"{number:06}.png" for number in range(fading.FRAMES)]
    masks = np.array(masks_in(folder))
    assert masks.shape[1:] == fading.SIZE[::-1] and set(np.unique(masks)) == {0, 255}


def assert_follows(mask, letters):
    rimmed = cv2.dilate(letters.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    assert mask[letters].mean() >= 0.99 * 255 and np.count_nonzero(mask) <= 2 * rimmed.sum()


def test_a_mask_follows_the_letters_through_a_fade_and_ends_at_a_cut(folder):
    masks = masks_in(folder)
    for number in *fading.LINE[1], *fading.FLASH[1]:
        assert_follows(masks[number], fading.letters(number))
    assert not np.any([*masks[:16], *masks[56:70], *masks[71:]])
    x, y, width, height = cv2.boundingRect(masks[35])
    assert masks[35][y : y + height, x : x + width].mean() < 0.9 * 255


@pytest.mark.parametrize("x_at", [lambda n: 120 - 4 * n, lambda n: -3 * max(0, 10 - n) ** 2], ids=["crawl", "slide"])
def test_a_mask_follows_letters_that_move(scorer, tmp_path, x_at):
    layers = [fading.layer_of("Fog lifts by noon", 0.8).rotate(0, translate=(x_at(n), 0)) for n in range(40)]
    pictures = [Image.alpha_composite(landscape(n, *fading.SIZE).convert("RGBA"), one) for n, one in enumerate(layers)]
    result = vidtext.scan(write_clip(tmp_path / "a.mp4", pictures), scorer=scorer)
    vidtext.export(result, Outputs(masks=tmp_path / "masks"), scorer=scorer)
    for mask, layer in list(zip(masks_in(tmp_path / "masks"), layers, strict=True))[2:]:
        assert_follows(mask, np.asarray(layer)[..., 3] > 127)


@pytest.mark.parametrize(("ground", "stays"), [("white", True), ("black", False)])
def test_a_logo_is_taken_to_stay_where_it_could_not_be_seen(scorer, tmp_path, ground, stays):
    logo = Image.alpha_composite(landscape(0, *fading.SIZE).convert("RGBA"), fading.layer_of("HILL TV", 0.8))
    clip = write_clip(tmp_path / "a.mp4", [logo] * 10 + [Image.new("RGB", fading.SIZE, ground)] * 40)
    result = vidtext.scan(clip, scorer=scorer)
    result = replace(result, tracks=[replace(track, kind="logo") for track in result.tracks])
    vidtext.export(result, Outputs(masks=tmp_path / "masks"), scorer=scorer)
    assert [mask.any() for mask in masks_in(tmp_path / "masks")] == [True] * 10 + [stays] * 40


@pytest.mark.parametrize("has_letters", [False, True])
def test_a_model_that_cannot_tell_the_letters_gives_boxes(examined, scorer, tmp_path, has_letters):
    model = replace(scorer.model, has_letters=has_letters)
    plain = SimpleNamespace(model=model, letters=lambda crop: np.zeros((2, *crop.shape[:2]), np.float32))
    vidtext.export(examined, Outputs(masks=tmp_path), scorer=plain)
    masks = masks_in(tmp_path)
    assert all(masks[number][fading.letters(number)].all() for number in (*fading.LINE[1], *fading.FLASH[1]))
    assert not masks[35][:140].any() and not np.any(masks[:6])


def test_the_margin_grows_a_mask_and_a_video_holds_the_same_masks(folder, examined, scorer, clip, tmp_path):
    vidtext.export(examined, Outputs(masks=tmp_path / "a.mkv", mask_margin=0), scorer=scorer)
    with av.open(tmp_path / "a.mkv") as container:
        tight = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    assert np.array_equal([cv2.dilate(mask, rim) for mask in tight], masks_in(folder))
    assert frame_times(tmp_path / "a.mkv") == frame_times(clip)


def test_masks_are_upright_and_keep_their_numbers_in_a_window(vidtext_cli, ffmpeg, tmp_path):
    source = ffmpeg("b.mp4", "-c copy -metadata:s:v rotate=90", ffmpeg("a.mp4", "-vf transpose=1"))
    assert vidtext_cli("scan", source, "--start", 1.2, "--end", 1.6, "--masks", tmp_path / "m").returncode == 0
    assert sorted(os.listdir(tmp_path / "m")) == [f"{number:06}.png" for number in range(30, 40)]
    assert masks_in(tmp_path / "m")[5][fading.letters(35)].mean() > 0.99 * 255


def test_other_kinds_are_left_out_and_what_is_unread_is_white(examined, scorer, tmp_path):
    result = replace(vidtext.narrowed(examined, kind=["roll"]), unread=[(0.08, 0.16)])
    vidtext.export(result, Outputs(masks=tmp_path), scorer=scorer)
    assert [mask.mean() for mask in masks_in(tmp_path)] == [0, 0, 255, 255] + [0] * (fading.FRAMES - 4)


def test_only_unedited_masks_are_replaced(folder, clip, scorer, tmp_path):
    masks, short = shutil.copytree(folder, tmp_path / "masks"), vidtext.scan(clip, end=0.1, scorer=scorer)
    (masks / "notes.txt").touch()
    vidtext.export(short, Outputs(masks=masks), scorer=scorer)
    assert sorted(os.listdir(masks)) == ["000000.png", "000001.png", "000002.png", "notes.txt"]
    cv2.imwrite(masks / "000001.png", np.ones((4, 4), np.uint8))
    for place in masks, clip:
        with pytest.raises(vidtext.OutputError, match=r"another folder|also an input"):
            vidtext.export(short, Outputs(masks=place), scorer=scorer)
    assert cv2.imread(masks / "000001.png").all()
    with pytest.raises(vidtext.UsageError, match="margin"):
        vidtext.export(short, Outputs(masks=tmp_path / "other", mask_margin=-1))


def test_a_batch_makes_the_masks_that_are_missing(folder, examined, clip, tmp_path):
    def is_skipped(masks, **options):
        found, settings = [], examined.scan_settings
        vidtext.scan_many(
            clip, tmp_path / "out", settings, masks=masks, progress=lambda one, _: found.append(one), **options
        )
        return found[0].skipped

    assert [is_skipped(tmp_path / "masks"), is_skipped(tmp_path / "masks")] == [False, True]
    (tmp_path / "masks/clip.mp4.masks/000035.png").unlink()
    assert not is_skipped(tmp_path / "masks")
    assert np.array_equal(masks_in(tmp_path / "masks/clip.mp4.masks"), masks_in(folder))
    assert not is_skipped(tmp_path / "out", mask_video=True)
    assert len(frame_times(tmp_path / "out/clip.mp4.masks.mkv")) == fading.FRAMES


@pytest.mark.parametrize("shape", [(1, 1), (33, 7), (1080, 1920)])
@pytest.mark.parametrize("share", [0, 0.02, 1])
def test_a_png_holds_its_mask_whichever_rows_are_black(shape, share):
    random = np.random.default_rng(0).random
    mask = np.uint8(255) * ((random((shape[0], 1)) < share) & (random(shape) < 0.5))
    assert np.array_equal(Image.open(io.BytesIO(png := png_of(mask))), mask)
    assert np.array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED), mask)

"""What cameras, grading and codecs do to a picture."""

from random import Random

import av
import cv2
import numpy as np

from vidtext.core.records.frames import Pixels, resize
from vidtext.training.canvas import LEGIBLE_HEIGHT, Canvas
from vidtext.training.painting import LUMA

BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])


def recolour(rng: Random, picture: Pixels) -> Pixels:
    saturation = rng.choices([1, 0, rng.uniform(0.3, 1.6)], [4, 1, 5])[0]
    matrix = saturation * np.eye(3) + (1 - saturation) * LUMA
    if rng.random() < 0.25:
        matrix = matrix[rng.sample(range(3), 3)]
    gain = rng.uniform(0.55, 1.35)
    matrix = matrix * [[gain * rng.uniform(0.9, 1.1)] for _ in range(3)]
    picture = cv2.transform(picture, np.hstack([matrix, np.full((3, 1), rng.uniform(-0.2, 0.8) * 255 * (1 - gain))]))
    return cv2.bitwise_not(picture) if rng.random() < 0.04 else picture


def swap_light_for_hue(rng: Random, picture: Pixels) -> Pixels:
    """What differed in brightness now differs in hue alone, as red text on grey does."""
    hue = np.array(rng.choice([(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 0.5, 0)]))
    axis = rng.choice([-1, 1]) * (hue - LUMA @ hue) / np.abs(hue - LUMA @ hue).max()
    matrix = np.outer(axis, LUMA) + 0.5 * (np.eye(3) - LUMA)
    offset = rng.uniform(70, 150) + rng.uniform(-30, 30) * np.arange(-1, 2) - matrix @ cv2.mean(picture)[:3]
    return cv2.transform(picture, np.column_stack([matrix, offset]))


def through_h264(picture: Pixels, quantiser: int) -> Pixels:
    """Its deblocking smears where JPEG would ring."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    even = np.ascontiguousarray(picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1])
    encoder.height, encoder.width, encoder.pix_fmt = *even.shape[:2], "yuv420p"
    encoder.options = {"qp": str(quantiser), "preset": "ultrafast", "x264-params": "deblock=0,0:ipratio=1"}
    encoder.thread_count = decoder.thread_count = 1
    frame = av.VideoFrame.from_ndarray(np.asarray(cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420), np.uint8), "yuv420p")
    [packet] = encoder.encode(frame) + encoder.encode(None)
    [decoded] = decoder.decode(packet) + decoder.decode(None)
    return cv2.cvtColor(decoded.to_ndarray(), cv2.COLOR_YUV2RGB_I420)


def degrade(rng: Random, canvas: Canvas) -> None:
    picture = canvas.picture
    height, width = picture.shape[:2]
    if rng.random() < 0.08:
        picture = swap_light_for_hue(rng, picture)
        canvas.forget_lines_under(1.5 * LEGIBLE_HEIGHT)  # codecs halve hue's resolution
    elif rng.random() < 0.15:  # dim, or washed out
        gain = rng.uniform(0.4, 0.9)
        picture = cv2.convertScaleAbs(picture, alpha=gain, beta=rng.choice([0, rng.random()]) * 255 * (1 - gain))
    optics = rng.random()
    if optics < 0.08:
        picture = cv2.blur(picture, rng.choice([(3, 1), (1, 3), (4, 1)]))
    elif optics < 0.18:
        picture = cv2.addWeighted(picture, 1.8, cv2.blur(picture, (3, 3)), -0.8, 0)
    elif optics < 0.21:  # interlacing's combs
        picture[::2] = np.roll(picture[::2], rng.randint(1, 2), axis=1)
    if rng.random() < 0.33:
        scale = rng.uniform(0.45, 0.95)
        picture = resize(picture, (int(width * scale), int(height * scale)))
        canvas.forget_lines_under(LEGIBLE_HEIGHT / scale)
    if rng.random() < 0.1:
        noise = np.random.default_rng(rng.getrandbits(32)).integers(0, rng.randint(6, 30), picture.shape, np.uint8)
        picture = cv2.addWeighted(picture, 1, noise, 1, -float(noise[0].mean()))
    if rng.random() < 0.03:  # a GIF's few colours, with ordered dithering
        step = rng.choice([24, 36, 64])
        dither = np.tile(BAYER * step // 16, (picture.shape[0] // 4 + 1, picture.shape[1] // 4 + 1))
        picture = cv2.add(picture, cv2.merge([dither[: picture.shape[0], : picture.shape[1]].astype(np.uint8)] * 3))
        picture = picture // step * step
    elif rng.random() < 0.25:
        picture = through_h264(picture, rng.randint(24, 38))
    elif rng.random() < 0.55:
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(25, 92)])
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    canvas.picture = resize(picture, (width, height))

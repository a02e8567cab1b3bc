"""Names what decoded a video."""

from av.video.codeccontext import VideoCodecContext


class Credit:
    """FFmpeg falls back to software, at the start or in mid-stream, and only the decoder's pixel format shows it."""

    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec, self._on_gpu = codec, set[bool]()

    def after_frame(self) -> str:
        """Of all the frames so far."""
        self._on_gpu.add(self._codec.is_hwaccel and self._codec.pix_fmt == "cuda")
        return self._codec.name + " partly" * (len(self._on_gpu) > 1) + " on NVDEC" * (True in self._on_gpu)

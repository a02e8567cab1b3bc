"""Tesseract, for the scripts that PP-OCR lacks. A model is loaded when its script is first met."""

import os
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidtext.errors import ModelError
from vidtext.reading.scripts import Script

if TYPE_CHECKING:
    from vidtext.core.records.frames import Pixels

# Where Debian, Fedora, Arch, Homebrew and the Windows installer put the models.
FOLDERS = (
    "/usr/share/tesseract-ocr/5/tessdata", "/usr/share/tesseract-ocr/4.00/tessdata", "/usr/share/tesseract/tessdata",
    "/usr/share/tessdata", "/usr/local/share/tessdata", "/opt/homebrew/share/tessdata",
    "C:/Program Files/Tesseract-OCR/tessdata",
)  # fmt: skip
AS_TYPED = str.maketrans("\u00b5", "\u03bc", "\u200e\u200f")  # the micro sign for mu, and no marks of direction


def model_for(script: Script) -> Path | None:
    named = os.environ.get("TESSDATA_PREFIX")
    folders = [Path(folder, part) for folder in ([named] if named else FOLDERS) for part in ("", "script")]
    paths = (folder / f"{name}.traineddata" for name in script.models for folder in folders)
    return next((path for path in paths if path.is_file()), None)


class Tesseract:
    """For one thread at a time."""

    def __init__(self, model: Path, script: Script) -> None:
        import tesserocr

        self._modes = tesserocr.PSM.SINGLE_LINE, tesserocr.PSM.RAW_LINE
        spaces = "0" if script.runs_leftward else "1"
        # Without the last, Korean gets a space after each syllable. With it, a leftward line loses one.
        options = {"debug_file": os.devnull, "tessedit_do_invert": "0", "preserve_interword_spaces": spaces}
        try:
            self._api: Any = tesserocr.PyTessBaseAPI(
                str(model.parent), model.stem, oem=tesserocr.OEM.LSTM_ONLY, variables=options
            )
        except RuntimeError:
            raise ModelError(f"{model}: Tesseract cannot load it") from None

    def read(self, page: Pixels, is_raw: bool) -> tuple[str, float]:
        """The words of one line in grey, in reading order, and how sure it is of them, from 0 to 1.

        Unless it `is_raw`, Tesseract first looks for the line in the page, which is mostly better and can fail.
        """
        self._api.SetPageSegMode(self._modes[is_raw])
        height, width = page.shape
        self._api.SetImageBytes(page.tobytes(), width, height, 1, width)
        text = " ".join(self._api.GetUTF8Text().translate(AS_TYPED).replace("\u0e4d\u0e32", "\u0e33").split())
        return unicodedata.normalize("NFC", text), max(0, self._api.MeanTextConf()) / 100

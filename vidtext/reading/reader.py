"""The recognisers, and the one thread that runs them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from vidtext.errors import UsageError, VidtextError
from vidtext.extras import check_extra
from vidtext.reading.scripts import Script, install_hint, parse_languages
from vidtext.reading.tesseract import Tesseract, model_for

if TYPE_CHECKING:
    from vidtext.core.records.scoring import Scorer
    from vidtext.core.records.settings import Settings
    from vidtext.reading.paddle import Paddle
    from vidtext.reading.probe import Probe
    from vidtext.reading.stage import Stage


def open_reader(lang: str | Sequence[str] = ()) -> Reader:
    """For the `ocr` of `scan` and `watch`, or the `reader` of `export`. Any number of them may share it.

    It returns at once, and loads in the background.

    lang: the languages or scripts that the text is in, as in "ru" or ["korean", "ja"]. By default they are found.
    """
    return Reader(checked_languages(lang))


def checked_languages(lang: str | Sequence[str]) -> list[Script]:
    """Fails now, and not during a scan, if they cannot be read."""
    check_extra("ocr", "rapidocr")
    scripts = parse_languages(lang)
    for script in scripts:
        if script.models:
            checked_model(script)
    return scripts


def checked_model(script: Script) -> Path:
    check_extra("ocr", "tesserocr")
    if not (model := model_for(script)):
        raise UsageError(f"there is no model for {script.name.title()}: {install_hint(script)}")
    return model


def reader_of(ocr: bool | Reader) -> Reader | None:
    return open_reader() if ocr is True else ocr or None


class Reader:
    """Only `worker` may use the recognisers."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        self.scripts = scripts
        self.worker = ThreadPoolExecutor(1, "vidtext-read")
        self.loaded = self.worker.submit(load)
        self.hindrances: dict[str, str] = {}
        self._tesseracts: dict[Script, Tesseract | None] = {}

    def stage(self, scorer: Scorer, settings: Settings, live: bool = False) -> Stage:
        """For one stream."""
        from vidtext.reading.stage import Stage

        return Stage(self, scorer, settings, live)

    def tesseract(self, script: Script) -> Tesseract | None:
        """None if it cannot be had, which must not cost the scan. `hindrances` then says why."""
        if script not in self._tesseracts:
            try:
                self._tesseracts[script] = Tesseract(checked_model(script), script)
            except VidtextError as error:
                self._tesseracts[script], self.hindrances[script.name] = None, str(error)
        return self._tesseracts[script]


def load() -> tuple[Paddle, Probe]:
    from vidtext.reading.paddle import Paddle
    from vidtext.reading.probe import Probe

    return Paddle(), Probe()

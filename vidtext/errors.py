"""Every failure that is the input's or the set-up's fault, and not a bug."""

from vidtext.locations import without_secrets


class VidtextError(Exception):
    """The base class. Its message is one line that names the cause, and holds no URL's secrets."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class SourceError(VidtextError):
    """The input is not a readable video or image."""


class HopelessError(SourceError):
    """Trying again will not help."""


class UndecodableError(SourceError):
    """A stream, or a part of one that lasts about `duration_s`, gave no frame."""

    duration_s = 0.0


class ModelError(VidtextError):
    """The model file cannot be used."""


class DataError(VidtextError):
    """A data set or a stored result cannot be read."""


class OutputError(VidtextError):
    """An output cannot be written."""


class UsageError(VidtextError, ValueError):
    """An option is out of range, or asks for a device or an extra that is absent."""

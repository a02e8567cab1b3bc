"""Every failure that is the input's or the set-up's fault, and not a bug."""


class VidtextError(Exception):
    """The base class. Its message is one line that names the cause."""


class SourceError(VidtextError):
    """The input is not a readable video or image."""


class ModelError(VidtextError):
    """The model file cannot be used."""


class DataError(VidtextError):
    """A data set or a stored result cannot be read."""


class OutputError(VidtextError):
    """An output cannot be written."""


class UsageError(VidtextError, ValueError):
    """An option is out of range, or asks for a device or an extra that is absent."""

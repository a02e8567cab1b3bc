"""Makes the element known in this process. GStreamer is loaded by the call, not by the import."""


def register_element() -> None:
    """After this, pipelines made in this process can use the element `vidtext`. Nothing has to be installed."""
    from vidtext.gstreamer.gst import Gst
    from vidtext.runners.element import Element

    Gst.Element.register(None, "vidtext", Gst.Rank.NONE, Element)

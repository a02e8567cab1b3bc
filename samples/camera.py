"""Serves a clip over RTSP on this machine only, to try `vidtext watch` with: `python samples/camera.py CLIP.mp4`.

The clip is H.264 in MP4, and is sent as it is. Each client gets it from its start. On Debian this needs the package
gir1.2-gst-rtsp-server-1.0.
"""

import argparse

from vidtext.gstreamer.bindings import namespace
from vidtext.gstreamer.gst import GLib, Gst

RtspServer = namespace("GstRtspServer")


def serve(clip: str, port: int, login: str | None) -> None:
    server = RtspServer.RTSPServer(address="127.0.0.1", service=str(port))
    factory = RtspServer.RTSPMediaFactory()
    factory.set_launch(f'( filesrc location="{clip}" ! qtdemux ! rtph264pay name=pay0 )')
    pool = RtspServer.RTSPAddressPool()  # or its UDP sockets would listen on every interface
    pool.add_range("127.0.0.1", "127.0.0.1", 42000, 42999, 0)
    factory.set_address_pool(pool)
    if login:
        token = RtspServer.RTSPToken()
        token.set_string("media.factory.role", "viewer")
        auth = RtspServer.RTSPAuth()
        auth.add_basic(RtspServer.RTSPAuth.make_basic(*login.split(":", 1)), token)
        server.set_auth(auth)
        rights = "viewer, media.factory.access=true, media.factory.construct=true"
        factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
    server.get_mount_points().add_factory("/live", factory)
    server.attach(None)
    print(f"rtsp://127.0.0.1:{server.get_bound_port()}/live", flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--login", metavar="USER:PASSWORD")
    serve(**vars(parser.parse_args()))

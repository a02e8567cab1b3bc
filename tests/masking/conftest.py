import pytest

import vidtext
from samples.make import write_clip
from tests import fading


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("fading") / "clip.mp4", fading.pictures())


@pytest.fixture(scope="package")
def examined(clip, scorer):
    return vidtext.scan(clip, vidtext.Settings(every_frame=True), scorer=scorer)

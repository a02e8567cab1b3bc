import numpy as np
import pytest

from vidtext import DataError
from vidtext.datasets import read_examples

BOX = [[1, 2], [31, 2], [31, 12], [1, 12]]
MANIFEST = f'{{"image": "in/a.jpg", "text": [{BOX}]}}\n{{"image": "b.jpg", "has_text": false}}\n'


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def labels(data):
    return [(e.path.name, e.has_text, np.array(e.text).tolist(), len(e.ignore)) for e in read_examples(data)]


@pytest.mark.parametrize("text", [MANIFEST, "\ufeff" + MANIFEST.replace("\n", "\r\n\r\n").replace("/", "\\\\")])
def test_a_manifest_clean_or_saved_on_windows(tmp_path, text):
    make(tmp_path, {"m.jsonl": text, "in/a.jpg": "", "b.jpg": ""})
    assert labels(tmp_path / "m.jsonl") == [("a.jpg", True, [BOX], 0), ("b.jpg", False, [], 0)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "line 1: not JSON"),
        ('{"image": "a.jpg", "has_text": "no"}', "not true or false"),
        ('{"image": "a.jpg", "text": [[1, 2, 3, 4]]}', "three or more"),
        ('{"image": "gone.jpg", "has_text": true}', "missing"),
        ("", "no images"),
    ],
)
def test_a_faulty_manifest_names_its_fault(tmp_path, line, cause):
    make(tmp_path, {"m.jsonl": line, "a.jpg": ""})
    with pytest.raises(DataError, match=cause):
        read_examples(tmp_path / "m.jsonl")


def test_text_and_non_text_folders(tmp_path):
    make(tmp_path, {"Text/a.JPG": "", "Text/._a.JPG": "", "non-text/b.png": "", "nonText/Thumbs.db": "", "c.jpg": ""})
    assert [label[:2] for label in labels(tmp_path)] == [("a.JPG", True), ("c.jpg", None), ("b.png", False)]


@pytest.mark.parametrize(
    "lines", ["\ufeff1,2,31,2,31,12,1,12,2024\r\n0,0,5,0,5,5,0,5,###\r\n", '1, 2, 31, 12, "Exit"\n0 0 5 5 "###"']
)
def test_box_files(tmp_path, lines):
    make(tmp_path, {"images/img_1.jpg": "", "gt/gt_img_1.txt": lines, "images/img_2.jpg": "", "gt/gt_img_2.txt": ""})
    assert labels(tmp_path) == [("img_1.jpg", True, [BOX], 1), ("img_2.jpg", False, [], 0)]


def test_icdar2003_xml(tmp_path):
    box = '<taggedRectangles><taggedRectangle x="1.0" y="2.0" width="30.0" height="10.0"/></taggedRectangles>'
    make(tmp_path, {"words.xml": f"<tagset><image><imageName>d/a.JPG</imageName>{box}</image></tagset>", "d/a.JPG": ""})
    assert labels(tmp_path / "words.xml") == [("a.JPG", True, [BOX], 0)]

import time
from http.server import BaseHTTPRequestHandler

import aiohttp
import pytest

from tests.library import serving
from vidtext import DataError
from vidtext.batch.folder import Folder, parts_of
from vidtext.batch.inputs import Inputs
from vidtext.batch.stores import store_of

NAMES = ["a.mp4", "sub/Tür, zu; 2.mp4"]


@pytest.fixture
def library(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in NAMES:
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "a.mp4\nsub/Tür, zu; 2.mp4"),
        ("list.TXT", '\ufeff"a.mp4" \r\n\r\n"sub\\Tür, zu; 2.mp4"\r\na.mp4\r\n'),
        ("list.csv", "a.mp4\rsub/Tür, zu; 2.mp4\r"),
        ("list.csv", '\ufeffPath\r\na.mp4\r\n"sub/Tür, zu; 2.mp4"\r\n'),
        ("list.csv", 'sep=;\r\nid;PATH ;note\r\n1;a.mp4;x,y\r\n;;\r\n2;"sub/Tür, zu; 2.mp4";"two\r\nlines"\r\n'),
        ("list.csv", '"File Name",note,\n a.mp4,,\n,,\n"sub/Tür, zu; 2.mp4",x,\n'),
        ("list.csv", 'a.mp4;;\n"sub/Tür, zu; 2.mp4";;\n'),
        ("list.csv", 'Tapes,\nExported 1.2.2026\nid,path\n1,a.mp4\n2,"sub/Tür, zu; 2.mp4"\n'),
        ("list.csv", '```csv\nid,path\n1,a.mp4\n2,"sub/Tür, zu; 2.mp4"\n```\n'),
        ("list.tsv", "id\tpath\n1\ta.mp4\n2\tsub/Tür, zu; 2.mp4\n"),
    ],
)
def test_a_list_as_people_save_it(library, name, text):
    (library / name).write_bytes(text.encode())
    assert Inputs([str(library / name)]).videos == [str(library / name) for name in NAMES]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a.mp4".encode("utf-16"), "UTF-8"),
        ("Tür.mp4".encode("cp1252"), "UTF-8"),
        (b"a.mp4,b.mp4\n", "none is headed path"),
        (b"id,title\n1,a.mp4\n", "none is headed path"),
        (b"id,path\n1,a,b.mp4\n", "more cells"),
        (b'id,path\n1,"a.mp4\n2,b.mp4\n', "not closed"),
        (b"path\n\n", "no path"),
    ],
)
def test_an_ambiguous_list_names_the_cause(tmp_path, data, cause):
    (tmp_path / "list.csv").write_bytes(data)
    with pytest.raises(DataError, match=cause):
        Inputs([str(tmp_path / "list.csv")])


def test_folders_globs_and_lists_made_from_the_working_folder(library, monkeypatch):
    monkeypatch.chdir(library)
    (library / "sub" / "loop").symlink_to(library)
    (library / "._a.mp4").touch()
    (library / "sub" / "found.txt").write_text("\n".join(NAMES))
    for given in ["."], ["*.mp4", "s*/T*"], ["sub/found.txt"]:
        assert Inputs(given).videos == [str(library / name) for name in NAMES]
    with pytest.raises(DataError, match="matches no file"):
        Inputs(["*.mkv"])


def test_a_url_cannot_leave_the_folder_or_bring_a_secret_into_it():
    urls = "s3://b/../../a.mp4", "s3://b/a.mp4", "https://u:secret@b/a.mp4?k=secret", "https://u:secret@b/a.mp4?k=2"
    paths = {"/".join(parts_of(url)) for url in urls}
    assert len(paths) == 4 and not any(".." in path or "secret" in path for path in paths)


def test_a_url_gets_a_name_that_windows_allows(tmp_path):
    urls = ["http://host:8080/a.mp4", "s3://bucket/at 12:30./b\\c|d.mp4"]
    (folder := Folder(str(tmp_path))).claim(urls, [])
    assert list(map(folder.name_of, urls)) == ["http/host%3A8080/a.mp4", "s3/bucket/at 12%3A30%2E/b%5Cc%7Cd.mp4"]


def test_a_long_download_has_no_time_limit(monkeypatch):
    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            time.sleep(0.3)
            self.wfile.write(b"whole")

    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.1))  # for its five minutes
    with serving(Slow) as host:
        store, path = store_of(f"http://{host}/a.mp4")
        assert store.cat_file(path) == b"whole"

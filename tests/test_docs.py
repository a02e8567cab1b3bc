import re
import shutil
import subprocess
import sys

import pytest

from tests.clips import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_run(page, tmp_path):
    text = page.read_text("utf-8")
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        assert subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path).strip()

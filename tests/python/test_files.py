import errno
import gzip

import pytest
import warpsight
from command import TRAINING


def test_a_replaced_file_keeps_its_mode(write):
    page = write("page.html", "old")
    page.chmod(0o600)
    warpsight.report([TRAINING], page)
    assert (page.stat().st_mode & 0o777, page.read_text()[:2]) == (0o600, "<!")


def test_the_name_of_an_output_is_honoured(tmp_path):
    warpsight.report([TRAINING], tmp_path / "page.html.gz")
    assert gzip.decompress((tmp_path / "page.html.gz").read_bytes()).startswith(b"<!")


def test_an_error_has_its_number_whatever_the_name_says(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        warpsight.open(tmp_path / "Permission denied")
    assert caught.value.errno == errno.ENOENT

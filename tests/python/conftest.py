"""These test the installed package, and hold it to the program that was installed with it. See .ci/python."""

import os
import sys
from pathlib import Path

import pytest

# For the builders of made-up traces.
sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::UserWarning")
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def corpus():
    if not os.environ.get("WARPSIGHT_CORPUS"):
        pytest.skip("WARPSIGHT_CORPUS is not set")
    return Path(os.environ["WARPSIGHT_CORPUS"]).resolve(strict=True)

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from installed import ROOT, run


@pytest.fixture(scope="module")
def source():
    """A copy of the checkout, which a test may build in and remove. The builds of all copies share their objects."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        copy = Path(folder, "source")
        for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
            if (ROOT / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
        patch.setenv("CMAKE_C_COMPILER_LAUNCHER", "ccache")
        patch.setenv("CCACHE_DIR", str(ROOT / "build/ccache"))
        patch.setenv("CCACHE_BASEDIR", tempfile.gettempdir())
        patch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        yield copy

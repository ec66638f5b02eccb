"""Run by .ci/python, with a Python in which the sdist has been installed."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from installed import JOB, check_program, example_kernels, run

PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--no-index", "--ignore-installed"]
SCRIPT = f"""
import warpsight
print(warpsight.__file__)
print(warpsight.open("t.json").summary().tables["totals"][0]["kernels"])
with warpsight.record("part.json"):
    exec({JOB!r})
print([row["calls"] for row in warpsight.open("part.json").tree(show_all=True).tables["nodes"] if row["name"] == "work"])
"""


def check(prefix, folder, python=None, **variables):
    check_program(prefix / "bin/warpsight", folder)
    module, kernels, calls = run(python or prefix / "bin/python", "-c", SCRIPT, cwd=folder, **variables).splitlines()
    assert Path(module).is_relative_to(prefix)
    assert (int(kernels), calls) == (len(example_kernels()), "[3]")


def test_from_the_sdist(tmp_path):
    check(Path(sys.prefix), tmp_path)


def test_from_the_wheel_into_a_newer_python(tmp_path):
    prefix = tmp_path / "venv"
    run("/usr/bin/python3", "-m", "venv", "--without-pip", prefix)
    run(sys.executable, "-m", "pip", "--python", prefix, *PIP_INSTALL[2:], os.environ["WARPSIGHT_WHEEL"])
    check(prefix, tmp_path)


def test_from_the_wheel_into_a_folder(tmp_path):
    run(sys.executable, *PIP_INSTALL, "--target", tmp_path / "target", os.environ["WARPSIGHT_WHEEL"])
    check(tmp_path / "target", tmp_path, sys.executable, PYTHONPATH=tmp_path / "target")


def test_the_wheel_is_typed_and_for_any_python_from_3_10():
    wheel = os.environ["WARPSIGHT_WHEEL"]
    assert "-cp310-abi3-linux_" in wheel
    with zipfile.ZipFile(wheel) as archive:
        assert {"warpsight/py.typed", "warpsight/_native.pyi"} < set(archive.namelist())


def test_from_a_git_url(source, tmp_path):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "--no-verify", "-m", "Copy", cwd=source
    )
    prefix = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", prefix)
    quickly = ["-Ccmake.build-type=None", "-Cbuild-dir=build"]
    run(prefix / "bin/python", *PIP_INSTALL, "--no-build-isolation", *quickly, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    check(prefix, tmp_path)

"""Reading CLP archives, against a stand-in for clp-s."""

import subprocess

import pytest
from conftest import ROOT
from launching import launcher_fixture  # noqa: F401
from made_up import header, ndjson, numbered, step

CLP = ROOT / "tests/fixtures/bin/clp-s"
KINDS = ["reg_trace", "opcode_only"]
RECORDS = ndjson([header(["NOP", "EXIT"]), *numbered([step(w, i, kind=KINDS[i]) for w in (0, 1) for i in (0, 1)])])


@pytest.fixture
def packed(launcher):
    launcher.script("bin/clp-s", f'exec {CLP} "$@"')
    pack(launcher, "run/k.clp")
    return launcher


def pack(launcher, name):
    (launcher.folder / name).parent.mkdir(exist_ok=True)
    words = [CLP, "c", "--single-file-archive", name, launcher.write("k.ndjson", RECORDS)]
    subprocess.run(words, cwd=launcher.folder, check=True)
    return next((launcher.folder / name).iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "query @ -a --format ndjson",
        "query @ -g warp",
        "validate @ --deep --json",
        "summary @ --json",
        "analyze kernel @ --json",
        "analyze warp-summary @",
        "diff @ @ --json",
        "convert @ -o - --to text",
        "compare k.log @ --json",
    ],
)
def test_each_command_answers_as_for_the_records_themselves(packed, command):
    packed.run("convert", "k.ndjson", "-o", "k.log")
    plain = packed.out(*command.replace("@", "k.ndjson").split())
    assert packed.out(*command.replace("@", "run/k.clp").split()) == plain.replace("k.ndjson", "run/k.clp")
    assert packed.temporary_files() == []


def test_a_report_and_a_folder_and_the_archive_file_itself(packed):
    assert "add(float*)" in packed.out("report", "run/k.clp", "-o", "-")
    inner = pack(packed, "run/-l.clp")
    assert [entry["path"] for entry in packed.json("summary", "run", "--json")["inputs"]] == ["run/-l.clp", "run/k.clp"]
    assert [packed.analyze("summary", path).records for path in (inner, "run/k.clp/")] == [4, 4]


def test_what_goes_wrong(packed):
    def error():
        assert packed.temporary_files() == []
        return packed.run("summary", "run/k.clp", status=1).stderr

    inner = pack(packed, "run/k.clp")
    assert "run/k.clp: it holds 2 archives" in error()
    inner.write_bytes(inner.read_bytes()[:20])
    assert "run/k.clp: clp-s failed with exit status 1: [error] Encountered" in error()
    (packed.folder / "bin/clp-s").unlink()
    assert "run/k.clp: reading a CLP archive needs clp-s on the PATH" in error()

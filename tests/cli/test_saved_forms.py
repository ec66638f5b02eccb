"""Files as people, spreadsheets and launchers save them give the clean file's result."""

import re

import pytest
from conftest import ROOT

INPUTS = ROOT / "fuzz/inputs"
TEXT_FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
TABLE_FORMS = {
    **TEXT_FORMS,
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: "sep=;\n" + text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "capitals": str.upper,
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "empty cells": lambda text: text.replace("\n", ",,\n,,,\n"),
    "title": lambda text: "Run of Tuesday\n" + text,
    "points": lambda text: re.sub(r"(?<=,)\d+(?=[,\n])", r"\g<0>.0", text),
}
NAME = "mes données/t é"


def both(tool, text, form, *words):
    clean = tool.out(*words, tool.write(NAME, text))
    return clean, tool.out(*words, tool.write(NAME, form(text)))


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_a_histogram(tool, form):
    text = "warp_id,region_id,instruction,count\n3,0,LDG,4\n3,0,STG,10\n"
    clean, saved = both(tool, text, TABLE_FORMS[form], "ipc", "--output", "-", "--cutracer-trace")
    assert saved == clean
    assert "3,0,14" in saved


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_a_log_of_nvidia_smi(tool, form):
    text = "timestamp,index,memory.used [MiB]\n2025/07/05 15:01:00.000,0,0 MiB\n2025/07/05 15:01:01.000,0,2048 MiB\n"
    done = tool.run("lint", INPUTS / "memory.json", "--nvml", tool.write(NAME, TABLE_FORMS[form](text)), status=1)
    assert "nvml-mismatch" in done.stdout
    assert "2.00 GiB" in done.stdout


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("name", ["made_up_kernel.ndjson", "made_up_training.json"])
def test_traces(tool, name, form):
    clean, saved = both(tool, (ROOT / "examples" / name).read_text(), TEXT_FORMS[form], "summary", "--strict")
    assert saved == clean


def test_thousands_are_not_read_as_a_fraction(tool):
    tool.write("h.csv", "warp_id;region_id;count\n1;0;4.000\n2;0;5\n")
    done = tool.run("ipc", "--output", "-", "--cutracer-trace", "h.csv")
    assert "line 2" in done.stderr
    assert done.stdout.splitlines()[1:] == ["2,0,5"]


@pytest.mark.parametrize("prefix", ["[rank0]:", " 0: ", "[1,0]<stdout>:"])
def test_launcher_prefixes(tool, prefix):
    records = (INPUTS / "kernel.ndjson").read_text()
    assert tool.summary(re.sub("(?m)^(?=.)", prefix, records)).totals == tool.summary(records).totals
    text = tool.out("convert", INPUTS / "kernel.ndjson", "--to", "text", "-o", "-")
    assert "prefix" in tool.run("summary", tool.write("k.log", re.sub("(?m)^", prefix, text)), status=1).stderr
    assert "carriage" in tool.run("summary", tool.write("k.log", text.replace("\n", "\r")), status=1).stderr


def test_a_zstd_dictionary_is_asked_for(tool):
    frame = b"\x28\xb5\x2f\xfd\x21\x07\x02" + b"\x11\x00\x00[]"  # dictionary 7, and one raw block
    assert "zstd -dc -D" in tool.run("summary", tool.write("t.zst", frame), status=1).stderr

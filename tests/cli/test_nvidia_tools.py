"""`sass` and `compute-sanitizer` with scripts in place of NVIDIA's programs. tests/toolkit runs the real ones."""

import pytest
from launching import launcher_fixture  # noqa: F401

SANITIZER = """[ "$1" = --help ] && { echo "$HELP" >&2; exit; }
env > seen; printf '<%s>' "$@"; exit 3"""


@pytest.mark.parametrize(
    ("cubin", "flags", "output", "passed"),
    [
        ("a.b/k.1.cubin", "", "a.b/k.1.sass", "-g -c a.b/k.1.cubin"),
        ("a.b/k", "-G", "a.b/k.sass", "-c a.b/k"),
        ("-k.cubin", "-C -o new/x", "new/x", "-g ./-k.cubin"),
    ],
)
def test_sass_flags_and_names(launcher, cubin, flags, output, passed):
    launcher.script("bin/nvdisasm", 'echo "$@"')
    done = launcher.run("sass", *flags.split(), "--", launcher.write(cubin, ""))
    assert (done.stdout, done.stderr) == ("", f"SASS written to {output}\n")
    assert launcher.read(output) == passed + "\n"


def test_sass_to_standard_output_with_a_named_disassembler(launcher):
    named = launcher.script("mine", "echo code; echo careful >&2")
    done = launcher.run("sass", launcher.write("k.cubin", ""), "--stdout", NVDISASM=named)
    assert (done.stdout, done.stderr) == ("code\n\n", "  careful\n")
    assert not launcher.exists("k.sass")


@pytest.mark.parametrize(
    ("body", "message"),
    [("echo half; echo why >&2; exit 5", "exit status 5\n  why\n"), ("exec sleep 100", "more than 1 s")],
)
def test_a_failed_disassembly_leaves_the_old_file(launcher, body, message):
    launcher.script("bin/nvdisasm", body)
    launcher.write("k.sass", "old")
    seconds = 1 if "sleep" in body else 60
    assert message in launcher.run("sass", launcher.write("k.cubin", ""), "--timeout", seconds, status=1).stderr
    assert launcher.read("k.sass") == "old"


def test_what_sass_refuses(launcher):
    assert "absent" in launcher.run("sass", "absent", status=2).stderr
    assert "this is an input" in launcher.run("sass", launcher.write("k.sass", "cubin"), status=1).stderr
    assert "nvdisasm was not found" in launcher.run("sass", launcher.write("k", ""), status=1, PATH="none").stderr


def test_racecheck_is_the_default_and_the_tracer_is_kept_out(launcher):
    launcher.script("bin/compute-sanitizer", SANITIZER)
    words = ("--env", "A=b=c", "--env", "CUDA_INJECTION64_PATH=y", "app", "--tool", "x y")
    done = launcher.run("compute-sanitizer", *words, status=3, CUDA_INJECTION64_PATH="x")
    assert done.stdout == "<--tool><racecheck><--target-processes><all><app><--tool><x y>"
    assert "has no --check-tensor-ops" in done.stderr
    assert launcher.seen()["A"] == "b=c"
    assert "CUDA_INJECTION64_PATH" not in launcher.seen()


def test_memcheck_with_a_log_and_tensor_checks(launcher):
    launcher.script("mine", SANITIZER)
    words = "--compute-sanitizer mine --tool memcheck -o a/5% -- app"
    done = launcher.run("compute-sanitizer", *words.split(), status=3, HELP="  --check-tensor-ops arg")
    passed = "--tool memcheck --target-processes all --check-tensor-ops yes --report-api-errors explicit"
    assert done.stdout[1:-1].split("><") == [*passed.split(), "--log-file", "a/5%%/memcheck.log", "app"]
    assert done.stderr == ""
    assert launcher.exists("a/5%")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("app", 1, "compute-sanitizer is not on the PATH"),
        ("--compute-sanitizer libraries app", 1, "names no program"),
        ("--env A app", 2, "NAME=VALUE"),
        ("--tool other app", 2, "racecheck"),
        ("-- --app", 2, "is no program"),
    ],
)
def test_what_the_sanitizer_command_refuses(launcher, words, status, message):
    assert message in launcher.run("compute-sanitizer", *words.split(), status=status, PATH="none").stderr

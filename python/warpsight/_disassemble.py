"""The library runs no program itself, and asks here for a cubin's listing."""

import os
import subprocess

_MOST_SECONDS = 300


def listing(cubin: bytes) -> tuple[bool, bytes]:
    """Whether it worked, and the listing or the reason."""
    program = os.environ.get("NVDISASM") or "nvdisasm"
    command = [program, "-gi", "-c", os.fsdecode(os.path.abspath(cubin) if cubin.startswith(b"-") else cubin)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MOST_SECONDS)
    except FileNotFoundError:
        advice = "put it on the PATH, name it in NVDISASM, or give a saved listing"
        return False, os.fsencode(f"{program} was not found; {advice}")
    except OSError as error:
        return False, os.fsencode(f"cannot run {program}: {error.strerror}")
    except subprocess.TimeoutExpired:
        return False, b"nvdisasm took more than %d s" % _MOST_SECONDS
    if done.returncode:
        complaint = done.stderr.strip().partition(b"\n")[0]
        return False, b"nvdisasm failed with exit status %d: %s" % (done.returncode, complaint)
    return True, done.stdout

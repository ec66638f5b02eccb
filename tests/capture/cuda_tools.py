"""NVIDIA's compiler and disassembler. They need no GPU."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def disassemble(source, architecture, folder, *flags):
    """Each function's instructions."""
    cubin = folder / f"{architecture}.cubin"
    subprocess.run(
        ["nvcc", "-std=c++17", f"-arch={architecture}", "-cubin", *flags, "-x", "cu", ROOT / source, "-o", cubin],
        check=True,
    )
    text = subprocess.check_output(["nvdisasm", "-c", cubin], text=True)
    _, *parts = re.split(r"^\.text\.(\w+):$", text, flags=re.M)
    return {
        name: re.findall(r"^\s+/\*[0-9a-f]{4}\*/\s+(.*;)", code, re.M) for name, code in zip(parts[::2], parts[1::2])
    }

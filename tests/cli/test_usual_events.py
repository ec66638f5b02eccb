"""The shortcut for repeated events changes no answer. `--no-simd` does without it."""

import random

import pytest

LONG = "void at::native::kernel<" + "float, " * 12
NAMES = [
    *(f'"{name}"' for name in ["aten::add", "aten::mul", "alloc", "[memory]", "a\\u0062", "ab", ""]),
    *(f'"{"n" * length}{last}"' for length in (29, 30, 31, 32, 62, 63) for last in "xy"),
    *(f'"{LONG[:place]}#{LONG[place:]}"' for place in (33, 40, 70, 100)),
    f'"{LONG}\\t"',
    "null",
    "12",
]
ODD_NUMBERS = ["0", "-3", "1e2", "1.5E1", "2.0005", '"7"', "null", "9999999999999999", "12345678901234567.5", "0.000"]


def made_up_trace(seed, origin, decimals):
    chance = random.Random(seed)

    def number(usual):
        return chance.choice(ODD_NUMBERS) if chance.random() < 0.004 else usual

    def time(nanoseconds):
        whole, fraction = divmod(nanoseconds, 1000)
        kept = chance.randrange(4) if decimals is None else decimals
        return number(f"{whole}.{fraction:03}"[: kept - 3 or None].rstrip("."))

    lines = []
    for index in range(1200):
        start = origin + 5000 * index + chance.randrange(999)
        correlation = number(chance.choice([index + 1, 10**9 + index, 10**17 + index]))
        place = f'"pid": 1, "tid": {chance.choice([1, 2, -21])}, "ts": {time(start)}'
        lines += [
            f'{{"ph": "X", "cat": "cpu_op", "name": {chance.choice(NAMES)}, {place}, '
            f'"dur": {time(chance.randrange(10 ** chance.randrange(3, 6)))}, '
            f'"args": {{"External id": {number(index)}, "Sequence number": {number(index // 2)}}}}}',
            f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {place}, "dur": {time(1500)}, '
            f'"args": {{"correlation": {correlation}}}}}',
            f'{{"ph": "s", "id": {correlation}, {place}, "cat": "{chance.choice(["ac2g", "fwdbwd"])}", "name": "ac2g"}}',
            f'{{"ph": "X", "cat": "{chance.choice(["kernel", "gpu_memcpy"])}", "name": {chance.choice(NAMES)}, '
            f'"pid": 0, "tid": 7, "ts": {time(start + 2000)}, "dur": {time(2000)}, "args": {{"device": '
            f'{chance.choice([0, 1, 10])}, "correlation": {correlation}, "bytes": {number(index)}, '
            f'"grid": [{number(index)}, 2, 1]}}}}',
        ]
    return '{"traceEvents": [\n' + ",\n".join(lines) + "\n]}"


@pytest.mark.parametrize(
    ("origin", "decimals"),
    [(0, 3), (10**16 - 3 * 10**6, 3), (1_999_999_999_997_000_000, 3), (1_712_195_499_997_000_000, None), (10**18, 0)],
)
def test_made_up_events_with_odd_values_among_them(tool, origin, decimals):
    tool.write("trace.json", made_up_trace(origin, origin, decimals))
    for words in (
        ["summary"],
        ["analyze", "critical-path"],
        ["sql", "SELECT name, category, start_ns, duration_ns FROM slices"],
    ):
        fast, general = (tool.run(*words, "trace.json", "--json", *more) for more in ([], ["--no-simd"]))
        assert len(fast.stdout) > 1000
        assert (fast.stdout, fast.stderr) == (general.stdout, general.stderr)

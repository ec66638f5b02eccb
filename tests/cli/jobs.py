"""Builders of made-up training jobs. Times are microseconds."""

from itertools import count

from made_up import chrome, host, kernel

CORRELATIONS = count(1)


def launched(name, call, start, duration, call_length=2, api="cudaLaunchKernel", tid=1, **args):
    correlation = next(CORRELATIONS)
    return [
        host(api, call, call_length, "cuda_runtime", tid=tid, correlation=correlation),
        kernel(name, start, duration, correlation=correlation, **args),
    ]


def training_step(number, start, duration):
    return host(f"ProfilerStep#{number}", start, duration, "user_annotation")


def random_job(rng):
    """Steps of nested operators that launch work on two devices and three streams. No two times are equal."""
    events, now, free_at = [], 0, {}
    for number in range(rng.randint(1, 4)):
        step_start = now
        for _ in range(rng.randint(1, 12)):
            now += rng.randint(1, 30)
            events += [host(rng.choice("abc"), now, 12), host(rng.choice("abd"), now + 1, rng.choice([1, 9]))]
            lane = rng.randint(0, 1), rng.randint(7, 9)
            start = max(now + rng.randint(3, 20), free_at.get(lane, 0) + 1) + len(events) / 1000
            name, cat = rng.choice(
                [("gemm", "kernel"), ("relu", "kernel"), ("nccl", "kernel"), ("Memcpy", "gpu_memcpy")]
            )
            pair = launched(
                name, now + 3, round(start, 3), rng.randint(1, 60), cat=cat, device=lane[0] + 2, stream=lane[1]
            )
            events += pair if rng.random() < 0.9 else pair[1:]
            free_at[lane] = int(start) + pair[1]["dur"] + 1
            now += 12
            if rng.random() < 0.2:
                wait = max(max(free_at.values()) - now, 0) + 2
                events.append(host("cudaDeviceSynchronize", now, wait, "cuda_runtime", correlation=next(CORRELATIONS)))
                now += wait
        now += 1
        events.append(training_step(number, step_start, now - step_start))
    return events


def host_rank(rank, loads, world_size=2, clock=0):
    """Steps of 1 ms. Each reads a batch for as long as `loads` says, and waits for an all-reduce on another thread."""
    events = []
    for step, load in enumerate(loads):
        start = clock + 1000 * step
        events += [
            training_step(step, start, 1000),
            host("load", start, load, "user_annotation"),
            host("read_batch", start, load),
            host("gloo:all_reduce", start + load, 990 - load, "user_annotation", tid=2),
        ]
    return chrome(events, distributedInfo={"rank": rank, "world_size": world_size}, baseTimeNanoseconds=17 * 10**17)

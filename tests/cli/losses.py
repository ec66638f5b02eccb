"""The rule that no loss above a fifth of a device's span goes without a finding."""

FINDINGS_OF = {
    "idle_ns": {
        *("host-bound", "long-gap", "blocking-sync", "tiny-kernels", "launch-gaps", "unexplained-idle", "slow-launch"),
        *("data-loading", "compilation", "recompilation", "garbage-collection", "allocator-calls"),
        *("host-communication", "host-waits"),
    },
    "exposed_communication_ns": {"exposed-communication", "small-collectives"},
    "exposed_memory_ns": {"copy-bound", "pageable-copies"},
}


def assert_every_large_loss_is_found(summary):
    for device in summary.tables["devices"]:
        for loss, codes in FINDINGS_OF.items():
            if device["span_ns"] and device[loss] > device["span_ns"] / 5:
                assert codes & set(summary.findings), (loss, device, summary.document["inputs"])

"""Cheaper arithmetic for large matrix products."""

import torch


def fast_arithmetic(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """bfloat16 is several times as fast, but only on a CPU that has it built in."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled and bool(native))

"""Where a network runs, and in what precision."""

import torch

from gamekit.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """The named device; or CUDA when it is present, and else the CPU."""
    present = ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    if name is None:
        return torch.device("cuda:0" if len(present) > 1 else "cpu")
    full_name = {"cuda": "cuda:0"}.get(name.lower(), name.lower())
    if full_name not in present:
        raise InputError(f'this machine has no device "{name}". Choose from: {", ".join(present)}.')
    return torch.device(full_name)


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it would be slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32

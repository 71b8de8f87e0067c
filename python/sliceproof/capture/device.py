"""Answers torch's and Triton's questions as the target would."""

from __future__ import annotations

import contextlib
import logging
from types import SimpleNamespace
from typing import Any

import torch
import triton
from torch._subclasses import fake_tensor
from triton.backends.compiler import GPUTarget

REGISTERS_PER_SM = 65536


def answer(value: Any) -> Any:
    return lambda *arguments, **named: value


class Inert(contextlib.nullcontext[None]):
    """A device, a stream or an event. Each launch is checked by itself, in no order."""

    cuda_stream = 0
    record = wait = wait_event = wait_stream = synchronize = answer(None)

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__()

    def record_event(self, event: Any = None) -> Inert:
        return self


def pretend(target: dict[str, Any]) -> None:
    """It must come before the library's import, since libraries keep the answers."""
    major, minor = divmod(target["architecture"], 10)
    properties = SimpleNamespace(
        name=f"NVIDIA {target['target'].upper()}",
        gcnArchName="",
        major=major,
        minor=minor,
        warp_size=32,
        multi_processor_count=target["sm_count"],
        max_threads_per_block=1024,
        max_threads_per_multi_processor=target["threads_per_sm"],
        regs_per_multiprocessor=REGISTERS_PER_SM,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=target["shared_opt_in"],
        shared_memory_per_multiprocessor=target["shared_per_sm"],
    )
    vars(torch.cuda).update(
        is_available=answer(True),
        is_bf16_supported=answer(True),
        is_current_stream_capturing=answer(False),
        device_count=answer(1),
        current_device=answer(0),
        get_device_properties=answer(properties),
        get_device_capability=answer((major, minor)),
        get_device_name=answer(properties.name),
        set_device=answer(None),
        synchronize=answer(None),
        _lazy_init=answer(None),
        empty_cache=answer(None),
        **dict.fromkeys(
            ("Event", "Stream", "current_stream", "default_stream", "stream", "device"), Inert
        ),
    )
    torch._C._ensureCUDADeviceGuardSet()
    fake_tensor.FakeTensorMode.avoid_device_init = property(answer(True))
    fake_tensor.init_gpu_context = answer(None)
    logging.getLogger(fake_tensor.__name__).setLevel(logging.CRITICAL)

    limits = {
        "multiprocessor_count": target["sm_count"],
        "max_shared_mem": target["shared_opt_in"],
        "max_num_regs": REGISTERS_PER_SM,
        "warpSize": 32,
    }
    driver = SimpleNamespace(
        get_current_target=answer(GPUTarget("cuda", target["architecture"], 32)),
        get_current_device=answer(0),
        get_current_stream=answer(0),
        get_active_torch_device=answer(torch.device("cuda", 0)),
        utils=SimpleNamespace(get_device_properties=answer(limits)),
    )
    triton.runtime.driver.set_active(driver)

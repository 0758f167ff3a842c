"""A transformer whose linear layers multiply bytes, in ONNX Runtime.

On a CPU that is five times as fast as float32, and twice as fast as bfloat16. One layer at a time
needs no tracing. Each batch's inputs share one scale, which suits only models without outliers.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from textcnn.inference.backends.session import open_session

_LARGEST_WEIGHT = 63  # without VNNI, an x86 processor adds two products in 16 bits
_DOMAIN = "com.microsoft"


@contextmanager
def in_bytes(model: nn.Module) -> Iterator[ThreadPoolExecutor]:
    """Also yield threads that each take whole batches, since a layer uses only one."""
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for layer in layers:
            vars(layer)["forward"] = _byte_product(layer)
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
        for layer in layers:
            vars(layer).pop("forward", None)


def _byte_product(layer: nn.Linear) -> Callable[[Tensor], Tensor]:
    weight = layer.weight.detach().T  # [inputs, outputs]
    steps = weight.abs().amax(dim=0).clamp(min=1e-12) / _LARGEST_WEIGHT
    constants = {
        "weight": (weight / steps).round().to(torch.int8),
        "steps": steps,
        "bias": layer.bias.detach(),
    }
    product = helper.make_node(
        "DynamicQuantizeMatMul", ["x", "weight", "steps", "", "bias"], ["y"], domain=_DOMAIN
    )
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    stored = [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()]
    model = helper.make_model(
        helper.make_graph([product], "linear", [x], [y], stored),
        ir_version=10,
        opset_imports=[helper.make_opsetid(_DOMAIN, 1)],
    )
    session = open_session(model.SerializeToString(), "the encoder", keeps_memory=False)
    return lambda inputs: torch.from_numpy(session.run(None, {"x": inputs.numpy()})[0])

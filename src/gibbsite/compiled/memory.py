"""Memory for kernels: aligned arrays, scratch space on the stack, and cells that tasks share."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that begin on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


@intrinsic(prefer_literal=True)
def scratch(_: Any, shape: Any, dtype: Any) -> Any:
    """An uninitialised array on the stack. Its shape is made of constants."""
    axes = shape if isinstance(shape, types.BaseTuple) else [shape]
    if not all(isinstance(axis, types.IntegerLiteral) for axis in axes):
        return None
    sizes = [axis.literal_value for axis in axes]
    array_type = types.Array(dtype.dtype, len(sizes), "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(dtype.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(item, math.prod(sizes))
            data.align = _CACHE_LINE
        size, intp = context.get_abi_sizeof(item), cgutils.intp_t
        strides = [intp(size * math.prod(sizes[axis + 1 :])) for axis in range(len(sizes))]
        array = context.make_array(array_type)(context, builder)
        shape = list(map(intp, sizes))
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=intp(size), meminfo=None
        )
        return array._getvalue()

    return array_type(shape, dtype), emit


def _atomic(operation: str) -> Any:
    """`update(array, index, value)`, which returns what the cell held before."""

    @intrinsic
    def update(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            cells = context.make_array(array)(context, builder, args[0])
            cell = cgutils.get_item_pointer(
                context, builder, array, cells, [args[1]], boundscheck=context.enable_boundscheck
            )
            return builder.atomic_rmw(operation, cell, args[2], "monotonic")

        return array.dtype(array, types.intp, array.dtype), emit

    return update


atomic_add, atomic_max = _atomic("add"), _atomic("umax")  # none of our cells is negative

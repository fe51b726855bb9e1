"""Kernels that compile quickly, for the releases of Numba that `jit` knows.

Numba passes a named tuple as all the fields of all its arrays, some hundred arguments. Here it
travels as a pointer. All kernels share one `prange` loop, which calls their tasks by address.

They are compiled without reference counting, whose atomic operations would cost more than a short
loop and make threads contend.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

from gibbsite.compiled.cache import KernelFiles
from gibbsite.compiled.internals import (
    OPTIONS,
    AttributeTemplate,
    call_translated,
    stored_kernel,
    translate,
)
from gibbsite.compiled.threads import SHARES_PER_THREAD

_TASK = (types.int64, types.voidptr)  # every task, as the thread loop sees it


def kernel(function: Callable[..., Any], source: Callable[..., Any]) -> Any:
    return stored_kernel(function, KernelFiles(source.__module__, source.__name__))


def spreader(task: Callable[..., None]) -> Any:
    bind = _binder(task)

    def enter(threads: int, first: int, last: int, arguments: tuple) -> None:
        entry, stored = bind(arguments)
        _spread(threads, first, last, entry, stored)

    enter.__qualname__ = f"{task.__module__}.{task.__name__}"
    return kernel(enter, task)


@njit(parallel=True, no_cpython_wrapper=True, **OPTIONS)
def _spread(threads: int, begin: int, end: int, entry: int, stored: int) -> None:
    if threads == 1:  # must not touch the thread pool, which may be unusable after a fork
        for index in range(begin, end):
            call_task(entry, stored, index)
    else:
        # Threads take the next few tasks whenever they are free, so none waits for a slow one.
        counter, share = new_counter(), max(1, (end - begin) // (SHARES_PER_THREAD * threads))
        failures, failed = new_counter(), new_counter()
        for _ in prange(threads):
            first = begin + take(counter, share)
            while first < end:
                for index in range(first, min(first + share, end)):
                    if task_fails(entry, stored, index) and not take(failures, 1):
                        take(failed, index)
                first = begin + take(counter, share)
        if take(failures, 0):
            call_task(entry, stored, take(failed, 0))  # here it can raise its exception
            raise RuntimeError("a task of a parallel kernel failed")


def helper(function: Callable[..., Any], inline: bool) -> Any:
    """`function`, for compiled code to call with positional arguments."""

    def typed(_: Any, *arguments: Any) -> Any:
        result = translate(function, tuple(map(types.unliteral, arguments)), inline)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return call_translated(context, builder, result, cgutils.unpack_tuple(builder, args[0]))

        return result.signature.return_type(types.StarArgTuple(result.signature.args)), emit

    typed.__name__ = function.__name__
    return intrinsic(typed)


def _binder(task: Callable[..., None]) -> Any:
    """An intrinsic that turns `arguments` into the two addresses that `call_task` takes."""

    @intrinsic
    def bind(_: Any, arguments: Any) -> Any:
        result = translate(task, (types.int64, *map(_passed_as, arguments)), False)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            stored = cgutils.alloca_once_value(builder, args[0])
            convention = context.call_conv
            entry = ir.Function(
                builder.module, convention.get_function_type(types.none, _TASK), "task"
            )
            entry.linkage = "internal"
            inner = ir.IRBuilder(entry.append_basic_block())
            index, address = convention.get_arguments(entry)
            address = inner.bitcast(address, stored.type)
            fields = [_field(inner, address, arguments, i) for i in range(len(arguments))]
            call_translated(context, inner, result, [index, *fields])
            convention.return_native_none(inner)
            pair = [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (entry, stored)]
            return context.make_tuple(builder, signature.return_type, pair)

        return types.UniTuple(types.intp, 2)(arguments), emit

    return bind


@intrinsic
def call_task(_: Any, entry: Any, stored: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        status = _status_of_task(context, builder, args)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.intp, types.intp, types.int64), emit


@intrinsic
def task_fails(_: Any, entry: Any, stored: Any, index: Any) -> Any:
    """`call_task` for threads, from which no exception can be raised."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _status_of_task(context, builder, args).is_error

    return types.boolean(types.intp, types.intp, types.int64), emit


def _status_of_task(context: Any, builder: Any, args: Any) -> Any:
    kind = context.call_conv.get_function_type(types.none, _TASK)
    callee = builder.inttoptr(args[0], kind.as_pointer())
    values = [args[2], builder.inttoptr(args[1], cgutils.voidptr_t)]
    return context.call_conv.call_function(builder, callee, types.none, _TASK, values)[0]


@intrinsic
def new_counter(_: Any) -> Any:
    """The address of a zero on the stack."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(
            cgutils.alloca_once_value(builder, cgutils.intp_t(0)), cgutils.intp_t
        )

    return types.intp(), emit


@intrinsic
def take(_: Any, counter: Any, count: Any) -> Any:
    """Add to a counter atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.inttoptr(args[0], cgutils.intp_t.as_pointer())
        return builder.atomic_rmw("add", address, args[1], "monotonic")

    return types.intp(types.intp, types.intp), emit


class _Reference(types.Type):
    """A pointer to a named tuple, whose fields read like the tuple's."""

    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"reference to {record}")


register_model(_Reference)(models.OpaqueModel)


def _passed_as(kind: Any) -> Any:
    return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


def _field(builder: Any, address: Any, record: Any, index: int) -> Any:
    pointer = cgutils.gep_inbounds(builder, address, 0, index)
    if isinstance(record[index], types.BaseNamedTuple):
        return builder.bitcast(pointer, cgutils.voidptr_t)
    return _load_constant(builder, pointer)


def _load_constant(builder: Any, pointer: Any) -> Any:
    """Load scalar by scalar, telling LLVM that no store changes them, so loops need not reload."""
    kind = pointer.type.pointee
    if not isinstance(kind, ir.Aggregate):
        value = builder.load(pointer)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    whole = kind(ir.Undefined)
    for index in range(len(kind)):
        part = _load_constant(builder, cgutils.gep_inbounds(builder, pointer, 0, index))
        whole = builder.insert_value(whole, part, index)
    return whole


@infer_getattr
class _ReferenceFields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: Any, name: str) -> Any:
        record = reference.record
        return _passed_as(record[record.fields.index(name)]) if name in record.fields else None


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: Any, value: Any, name: str) -> Any:
    record = reference.record
    address = builder.bitcast(value, context.get_value_type(record).as_pointer())
    return _field(builder, address, record, record.fields.index(name))

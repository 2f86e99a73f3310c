"""The types and the LLVM code of the functions in `instructions`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from corpora import instructions

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BLOCK = ir.VectorType(_BYTE, 64)


def _implements(instruction: Any, typer: Any) -> Callable[[Any], Any]:
    type_callable(instruction)(lambda context: typer)
    decorator: Callable[[Any], Any] = lower_builtin(instruction, types.VarArg(types.Any))
    return decorator


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


@_implements(instructions.prefetch, lambda array, index: types.void(array, types.int64))
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [_address(context, builder, signature, arguments, _BYTE), *map(cgutils.int32_t, (0, 3, 1))])
    return context.get_dummy_value()


@_implements(instructions.eight_bytes, lambda data, index: types.uint64(data, types.int64))
def _eight_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments, _WORD), align=1)


@_implements(
    instructions.bytes_between, lambda data, index, low, high: types.uint64(data, types.int64, types.uint8, types.uint8)
)
def _bytes_between(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def spread(byte: Any) -> Any:
        first = builder.insert_element(_BLOCK(None), byte, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, 64)(None))

    block = builder.load(_address(context, builder, signature, arguments, _BLOCK), align=1)
    above, width = builder.sub(block, spread(arguments[2])), builder.sub(arguments[3], arguments[2])
    return builder.bitcast(builder.icmp_unsigned("<=", above, spread(width)), _WORD)


@_implements(instructions.count_ones, lambda bits: types.int64(types.uint64))
def _count_ones(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@_implements(instructions.trailing_zeros, lambda bits: types.int64(types.uint64))
def _trailing_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.false_bit)

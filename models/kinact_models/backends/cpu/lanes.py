"""Lanes: 16 floats that numba code can add, multiply and so on, as if they were one number.

LLVM maps them to the processor's own vectors. The `emit_` functions write LLVM instructions, and
serve only to define the others.

    store(out, row, 0, tanh(2 * load(matrix, row, 0)))  # columns 0 to 15 of that row
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from kinact_models.compiling import compiled

LANES = 16

_FEATURES = binding.get_host_cpu_features() if platform.machine() in ("x86_64", "AMD64") else {}
HAS_WIDE_REGISTERS = _FEATURES.get("avx512f", False)  # 32 registers that hold all 16 lanes each
HAS_HALF_FLOATS = _FEATURES.get("f16c", platform.machine() in ("aarch64", "arm64"))

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
FUSE = ("contract",)  # LLVM may make one instruction of a multiply and an add
_TANH_REACH = 7.9  # past this, tanh is 1 in float32


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """numba's own annotation counts the typing context as an argument."""
    return extending.intrinsic(function)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


def emit_broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    return emit_broadcast(builder, context.cast(builder, value, kind, types.float32))


def emit_address(context: Any, builder: Any, kind: Any, array: Any, *index: Any) -> Any:
    made = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, made, index)


def emit_load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4, typ=_VECTOR)


def emit_load_halves(builder: Any, address: Any) -> Any:
    """From 16-bit floats, which numba has no type for, so they come as integers."""
    halves = ir.VectorType(ir.HalfType(), LANES)
    loaded = builder.load(builder.bitcast(address, halves.as_pointer()), align=2, typ=halves)
    return builder.fpext(loaded, _VECTOR)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, _VECTOR.as_pointer()), align=4)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_load(builder, emit_address(context, builder, array, *args))

    return _lanes(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = emit_address(context, builder, array, *args[:3])
        emit_store(builder, address, _as_lanes(context, builder, args[3], value))

    return types.void(array, types.intp, types.intp, value), emit


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a = _as_lanes(context, builder, args[0], left)
            return build(builder, a, _as_lanes(context, builder, args[1], right))

        return _lanes(left, right), emit

    return apply


def _define_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FUSE))

    @overload(function)
    def _(a, b):  # type: ignore[no-untyped-def]  # numba wants both signatures alike
        return (lambda a, b: apply(a, b)) if _lanes in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
less = _binary(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _VECTOR))


@intrinsic
def sum_lanes(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = [builder.extract_element(args[0], ir.IntType(32)(at)) for at in range(LANES)]
        while len(parts) > 1:
            half = len(parts) // 2
            parts = [builder.fadd(a, b) for a, b in zip(parts[:half], parts[half:], strict=True)]
        return parts[0]

    return types.float32(_lanes), emit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled on first use and cached. No reference counting: the caller owns every array."""
    return compiled(_nrt=False, error_model="numpy")(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled into each kernel that calls it."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(forceinline=True, **options)(function)  # type: ignore[no-any-return]


@inlined
def tanh(x: Any) -> Any:
    """A minimax rational fit, as exact as float32."""
    x = maximum(minimum(x, _TANH_REACH), -_TANH_REACH)
    s = x * x
    p = (((1.540620744e-08 * s + 2.200807839e-05) * s + 3.578085018e-03) * s + 0.1344986088) * s + 1
    q = (((8.590051156e-07 * s + 3.422158115e-04) * s + 2.618879933e-02) * s + 0.4678318934) * s + 1
    return x * p / q


@inlined
def sigmoid(x: Any) -> Any:
    return 0.5 * tanh(0.5 * x) + 0.5


@inlined
def gaussian(x: Any, bandwidth: float) -> Any:
    """exp(−bandwidth · x²), by way of tanh: exp(−2y) = (1 − tanh y) / (1 + tanh y)."""
    half = tanh(x * x * (0.5 * bandwidth))
    return maximum((1 - half) / (1 + half), 0)

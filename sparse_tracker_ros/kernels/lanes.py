"""Sixteen float32 values that move through a kernel together, as one SIMD vector.

LLVM's automatic vectoriser gives up on the lasso's short, branching loops. Written on this type
they become whatever the processor has: one AVX-512 register, two of AVX2 or four of NEON.
`+`, `-`, `*` and `/` work lane by lane, and a plain number stands for sixteen copies.
Everything here is for use inside kernels only.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
TAG_LIMIT = 1024

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType('Lanes')


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _repeat(builder: Any, scalar: Any, vector_type: Any) -> Any:
    first = builder.insert_element(vector_type(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [
        value if kind == _lanes
        else _repeat(builder, context.cast(builder, value, kind, types.float32), _FLOATS)
        for kind, value in zip(kinds, values, strict=True)
    ]


def _checked(kind: Any) -> Any:
    if (kind.dtype, kind.ndim, kind.layout) != (types.float32, 2, 'C'):
        raise TypeError(f'lanes need a C-contiguous float32 matrix, not {kind}')
    return kind


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, row_kind, column_kind = signature.args[:3]
    array = context.make_array(kind)(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], row_kind, types.intp)
    column = context.cast(builder, arguments[2], column_kind, types.intp)
    if context.enable_boundscheck:
        rows, columns = cgutils.unpack_tuple(builder, array.shape)
        cgutils.do_boundscheck(context, builder, row, rows)
        cgutils.do_boundscheck(context, builder, column, columns)
        last = builder.add(column, column.type(LANES - 1))
        cgutils.do_boundscheck(context, builder, last, columns)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(pointer, _FLOATS.as_pointer())


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered('>', left, right), left, right)


def _fold(builder: Any, vector: Any, combine: Any) -> Any:
    for distance in (8, 4, 2, 1):
        partners = _INTEGERS([lane ^ distance for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _define_operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def infer(context: Any) -> Any:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    @lower_builtin(function, _LanesType, _LanesType)
    @lower_builtin(function, _LanesType, types.Number)
    @lower_builtin(function, types.Number, _LanesType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = _vectors(context, builder, signature.args, arguments)
        return getattr(builder, instruction)(*operands, flags=('contract',))


for _name, _instruction in ('add', 'fadd'), ('sub', 'fsub'), ('mul', 'fmul'), ('truediv', 'fdiv'):
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, 'i' + _name), _instruction)


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """Return `value` in every lane."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vectors(context, builder, signature.args, arguments)[0]
    return _lanes(value), generate


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return `matrix[row, column:column + LANES]`."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)
    return _lanes(_checked(matrix), row, column), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """Set `matrix[row, column:column + LANES]`."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()
    return types.none(_checked(matrix), row, column, _lanes), generate


@intrinsic
def gather(typing: Any, matrix: Any, rows: Any, columns: Any) -> Any:
    """Return `matrix[rows, columns]`, where each lane holds a whole number."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        width = builder.trunc(builder.extract_value(array.shape, 1), ir.IntType(32))
        row, column = (builder.fptoui(vector, _INTEGERS) for vector in arguments[1:])
        places = builder.add(builder.mul(row, _repeat(builder, width, _INTEGERS)), column)
        values = _FLOATS(None)
        for lane in map(ir.IntType(32), range(LANES)):
            place = builder.zext(builder.extract_element(places, lane), array.nitems.type)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, place, array.nitems)
            value = builder.load(builder.gep(array.data, [place]))
            values = builder.insert_element(values, value, lane)
        return values
    return _lanes(_checked(matrix), _lanes, _lanes), generate


def _selection(comparison: str) -> Any:
    @intrinsic
    def where(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        """Return `then` in the lanes where the comparison holds, and `otherwise` in the rest."""
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = _vectors(context, builder, signature.args, arguments)
            return builder.select(builder.fcmp_ordered(comparison, *vectors[:2]), *vectors[2:])
        return _lanes(left, right, then, otherwise), generate
    return where


where_less, where_equal = _selection('<'), _selection('==')


@intrinsic
def larger(typing: Any, left: Any, right: Any) -> Any:
    """Return the larger of the two in each lane."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _larger(builder, *_vectors(context, builder, signature.args, arguments))
    return _lanes(left, right), generate


@intrinsic
def largest(typing: Any, values: Any) -> Any:
    """Return the value of the largest lane."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fold(builder, arguments[0], lambda left, right: _larger(builder, left, right))
    return types.float32(_lanes), generate


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """Return the sum of the lanes."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fold(builder, arguments[0], builder.fadd)
    return types.float32(_lanes), generate


@intrinsic
def tagged(typing: Any, values: Any, start: Any) -> Any:
    """Write `start + lane`, below TAG_LIMIT, into each value's lowest bits.

    That changes a value by at most 0.012%, and lets `largest` find a value and its place at once.
    """
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.cast(builder, arguments[1], signature.args[1], types.int32)
        tags = builder.add(_repeat(builder, first, _INTEGERS), _INTEGERS(list(range(LANES))))
        kept = builder.and_(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS(-TAG_LIMIT))
        return builder.bitcast(builder.or_(kept, tags), _FLOATS)
    return _lanes(_lanes, start), generate


@intrinsic
def tag_of(typing: Any, value: Any) -> Any:
    """Return the place that `tagged` wrote into one value."""
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(32))
        return builder.and_(bits, bits.type(TAG_LIMIT - 1))
    return types.uint32(types.float32), generate

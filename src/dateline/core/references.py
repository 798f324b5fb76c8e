"""Many arrays behind one reference, which a kernel takes in a microsecond where a tuple of them would take ten."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.experimental import structref
from numba.extending import intrinsic


@structref.register
class ReferenceType(types.StructRef):  # type: ignore[misc]
    """Numba's type of a `Reference`."""


class Reference(structref.StructRefProxy):  # type: ignore[misc]
    """Only kernels can read its fields."""

    arrays: object
    """Keeps them alive, since the fields are `borrowed`."""


def _borrowed(_: Any, arrays: Any) -> Any:
    """Nested tuples of arrays, as views that count no references. Counting took a third of a small kernel's time."""

    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo, array.parent = (cgutils.get_null_value(each.type) for each in (array.meminfo, array.parent))
            return array._getvalue()
        if not isinstance(kind, types.BaseTuple):
            return value
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [strip(context, builder, *part) for part in parts])

    return arrays(arrays), lambda context, builder, _, values: strip(context, builder, arrays, values[0])


def _keep_alive(_: Any, owner: Any) -> Any:
    """Numba frees an array after its last use. This is a use, so call it when done with what was `borrowed`."""
    return types.none(owner), lambda context, *_: context.get_dummy_value()


borrowed, keep_alive = intrinsic(_borrowed), intrinsic(_keep_alive)

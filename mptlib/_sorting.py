"""Sorting p-values, and running extremes along them, on their bit patterns.

Doubles from +0.0 upwards, NaN last, are in the order of their bits read as unsigned integers.
NumPy sorts integers about three times faster than it finds an order with `argsort`, and takes
their running minimum five times faster than that of doubles.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._batch import BLOCK
from ._checks import Floats

SHORT = 2048  # below this many p-values, a shortcut costs more than it saves


def blocks(size: int) -> Iterator[slice]:
    """Slices that cover `size` items, each short enough for the cache."""
    return (slice(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK))


def running_min(values: Floats, log: bool) -> None:
    """In place, along the last axis. It passes over leading NaNs. Add 0.0 first, to clear -0.0."""
    view = values if log else values.view(np.uint64)
    np.fmin.accumulate(view, -1, None, view)


def running_max(values: Floats, log: bool) -> None:
    """In place, along the last axis. It keeps trailing NaNs. Add 0.0 first, to clear -0.0."""
    view = values if log else values.view(np.uint64)
    np.maximum.accumulate(view, -1, None, view)


def presorted(p: Floats) -> slice | None:
    """The slice that puts the vector `p` in increasing order, if it runs either way already."""
    for order in slice(None), slice(None, None, -1):
        if all((part[:-1] <= part[1:]).all() for part in (p[order][:64], p[order])):
            return order
    return None


def mostly_ties(p: Floats) -> bool:
    """Whether a sample of the vector `p` suggests that it takes far fewer values than its size."""
    sample = np.sort(p[::61])
    new = sample[1:] != sample[:-1]
    return bool(np.count_nonzero(new[1:] & new[:-1]) < sample.size / 4)  # values seen only once


def look_up(p: Floats, keys: Floats, results: Floats) -> Floats:
    """`results[np.searchsorted(keys, p)]`, through a hash table. Each of `p` is among `keys`."""
    bits = min(16 * keys.size, p.size).bit_length()

    def slots(values: Floats) -> NDArray[np.intp]:  # Fibonacci hashing
        return (values.view(np.uint64) * 0x9E3779B97F4A7C15 >> 64 - bits).view(np.int64)

    table, found = np.zeros(2**bits, np.intp), np.empty(p.size)
    table[slots(keys)] = np.arange(keys.size)
    for block in blocks(p.size):
        part = p[block]
        index = table.take(slots(part))
        clashes = np.flatnonzero(keys.take(index) != part)
        index[clashes] = keys.searchsorted(part[clashes])
        found[block] = results.take(index)
    return found


def rank(p: Floats, log: bool, tolerance: float, down: bool) -> tuple[Floats, Any]:
    """Return `p` with each row sorted, and where in `p.ravel()` each of the values came from.

    Values whose ratio is within `tolerance` of 1 may come in any order. The first of such
    near-ties is then given the least of their values if `down`, and else the last the greatest.
    """
    flat = p.ravel()
    order: Any
    if len(p) == 1 and (order := presorted(flat)):
        return p[:, order] + 0.0, order

    bits = (p.shape[1] - 1).bit_length()
    order = _rough_order(p, log, bits)
    values = flat.take(order, mode="wrap")  # no index wraps, but this mode is the fastest
    values += 0.0
    if log or 2.0 ** (bits - 53) > tolerance:
        repair = _flat(values.argsort(kind="stable"))  # close to linear time, so nearly in order
        order = order.take(repair)
        values = values.take(repair)
    elif down:
        running_min(values[:, ::-1], log)
    else:
        running_max(values, log)
    return values, order.ravel()


def _rough_order(p: Floats, log: bool, bits: int) -> NDArray[np.intp]:
    """`argsort`, blind to the last `bits` bits, which carry each value's index through a sort."""
    keys = np.empty(p.shape, np.uint64)
    for block in blocks(p.shape[1]):
        key = keys[:, block]
        np.multiply(p[:, block], 1.0 if log else 2.0**64, out=key.view(float))  # no subnormals
        key <<= 1  # drop the sign
        if log:
            np.invert(key, out=key)
        key &= 2**64 - 2**bits
        key |= np.arange(block.start, block.stop, dtype=np.uint64)
    keys.sort()
    keys &= 2**bits - 1
    return _flat(keys.view(np.int64))


def _flat(columns: NDArray[np.intp]) -> NDArray[np.intp]:
    """Turn positions within each row into positions in the whole array, in place."""
    if len(columns) > 1:
        columns += np.arange(len(columns))[:, None] * columns.shape[1]
    return columns

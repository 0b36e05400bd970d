"""The loops of the fused kernel, in Numba.

A row of `outputs` has a slot for the document's vector and one for each context word's. The input that it
multiplies is never assembled: each slot reads its own row of `vectors` or `words`. Every width is a multiple of LANES.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from docgauge.models.compute.fused import Floats, Ids, jit
from docgauge.models.paragraph_vectors.lanes import LANES, load, prefetch, spread, store, total

Flags = NDArray[np.bool_]
Six = tuple[Any, Any, Any, Any, Any, Any]
Weights = tuple[Floats, Floats, Floats, Floats]
"""vectors, words, outputs, biases"""
Batch = tuple[Ids, Ids, Ids, Ids]
"""The fields of `Examples`."""

SPARE = 6
"""Six rows of `outputs` at a time fill the registers. So that a loop may overrun, a row of errors has spare zeros."""

# A call would cost as much as one of these short loops. They are compiled, and cached, as part of their callers.
_inlined = numba.njit(forceinline=True, error_model="numpy")


@_inlined
def _six(targets: Ids, i: int, noise: Ids, group: int, first: int) -> Six:
    """Six of an example's target and noise words from the `first`. The last is repeated if they run out."""
    last = noise.shape[1] - 1
    return (
        noise[group, first - 1] if first else targets[i],
        noise[group, min(first, last)],
        noise[group, min(first + 1, last)],
        noise[group, min(first + 2, last)],
        noise[group, min(first + 3, last)],
        noise[group, min(first + 4, last)],
    )


@_inlined
def _add_products(sums: Six, table: Floats, row: int, outputs: Floats, ids: Six, slot: int) -> Six:
    """sums[j] + table[row] · (that slot of outputs[ids[j]])"""
    a, b, c, d, e, f = sums
    for k in range(0, table.shape[1], LANES):
        x, column = load(table, row, k), slot * table.shape[1] + k
        a += x * load(outputs, ids[0], column)
        b += x * load(outputs, ids[1], column)
        c += x * load(outputs, ids[2], column)
        d += x * load(outputs, ids[3], column)
        e += x * load(outputs, ids[4], column)
        f += x * load(outputs, ids[5], column)
    return a, b, c, d, e, f


@_inlined
def _add_rows(sums: Floats, row: int, errors: Floats, i: int, j: int, outputs: Floats, ids: Six, slot: int) -> None:
    """sums[row] += Σ_n errors[i, j + n] · (that slot of outputs[ids[n]])"""
    a, b, c = spread(errors[i, j]), spread(errors[i, j + 1]), spread(errors[i, j + 2])
    d, e, f = spread(errors[i, j + 3]), spread(errors[i, j + 4]), spread(errors[i, j + 5])
    for k in range(0, sums.shape[1], LANES):
        x, column = load(sums, row, k), slot * sums.shape[1] + k
        x += a * load(outputs, ids[0], column)
        x += b * load(outputs, ids[1], column)
        x += c * load(outputs, ids[2], column)
        x += d * load(outputs, ids[3], column)
        x += e * load(outputs, ids[4], column)
        x += f * load(outputs, ids[5], column)
        store(sums, row, k, x)


@_inlined
def _forward(weights: Weights, batch: Batch, i: int, group: int, errors: Floats, row: int) -> float:
    """Example i's loss. errors[row] gets its derivative for the score of the target, then of each noise word."""
    (vectors, words, outputs, biases), (documents, contexts, targets, noise) = weights, batch
    zero, one, count = spread(0), np.float32(1), noise.shape[1] + 1
    excess, product = 0.0, 1.0
    for first in range(0, count, 6):
        ids = _six(targets, i, noise, group, first)
        sums = _add_products((zero, zero, zero, zero, zero, zero), vectors, documents[i], outputs, ids, 0)
        for slot in range(contexts.shape[1]):
            sums = _add_products(sums, words, contexts[i, slot], outputs, ids, slot + 1)
        scores = (total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3]), total(sums[4]), total(sums[5]))
        for j in range(first, min(first + 6, count)):
            word, sign = ids[j - first], one if j else -one
            if j and word == targets[i]:
                errors[row, j] = 0
                continue
            # softplus(z) = max(z, 0) + log(1 + exp(-|z|)), with one logarithm for all the terms.
            z = sign * (scores[j - first] + biases[word])
            small = np.exp(-abs(z))
            excess += max(z, 0)
            product *= one + small
            errors[row, j] = sign * max(small, np.float32(z > 0)) / (one + small)
    return excess + np.log(product)


@jit
def document_gradient(weights: Weights, batch: Batch) -> tuple[float, Floats]:
    """The loss and its gradient for `vectors`, where each example has noise words of its own."""
    (vectors, _, outputs, _), (documents, _, targets, noise) = weights, batch
    loss, gradient, errors = 0.0, np.zeros_like(vectors), np.zeros((1, noise.shape[1] + SPARE), np.float32)
    for i in range(len(targets)):
        loss += _forward(weights, batch, i, i, errors, 0)
        for j in range(0, noise.shape[1] + 1, 6):
            _add_rows(gradient, documents[i], errors, 0, j, outputs, _six(targets, i, noise, i, j), 0)
    return loss, gradient


@_inlined
def _noise_gradient(d_noise: Floats, first: int, table: Floats, rows: Ids, errors: Floats, i: int, slot: int) -> None:
    """That slot of d_noise[first + j] = Σ_n errors[i + n, 1 + j] · table[rows[n]], for one group of examples."""
    negatives = errors.shape[1] - SPARE
    for j in range(0, negatives, 5):
        for k in range(0, table.shape[1], LANES):
            a = b = c = d = e = spread(0)
            for n in range(len(rows)):
                x = load(table, rows[n], k)
                a += x * spread(errors[i + n, j + 1])
                b += x * spread(errors[i + n, j + 2])
                c += x * spread(errors[i + n, j + 3])
                d += x * spread(errors[i + n, j + 4])
                e += x * spread(errors[i + n, j + 5])
            # Last to first, so that the real last row overwrites any that overran.
            last, column = first + negatives - 1, slot * table.shape[1] + k
            store(d_noise, min(first + j + 4, last), column, e)
            store(d_noise, min(first + j + 3, last), column, d)
            store(d_noise, min(first + j + 2, last), column, c)
            store(d_noise, min(first + j + 1, last), column, b)
            store(d_noise, first + j, column, a)


@_inlined
def _fetch(table: Floats, row: int) -> None:
    for k in range(0, table.shape[1], 2 * LANES):
        prefetch(table, row, k)


@jit
def backpropagate(
    weights: Weights,
    batch: Batch,
    errors: Floats,
    d_noise: Floats,
    d_inputs: tuple[Floats, Floats],
    used: tuple[Flags, Flags],
    parts: int,
    part: int,
) -> float:
    """The loss of this part's examples. Fills their `errors`, and a row of `d_noise` for each noise word drawn.

    Gradients for `vectors` and `words` add up in the part's own layer of `d_inputs`, and `used` marks their rows.
    """
    outputs, (documents, contexts, targets, noise) = weights[2], batch
    groups, negatives = noise.shape
    loss, size = 0.0, len(targets) // groups
    rows = np.empty(size, np.int32)
    for group in range(groups * part // parts, groups * (part + 1) // parts):
        first = group * size
        for i in range(first, first + size):
            # Rows are read at random, and waiting for them would take longer than the arithmetic.
            ahead = min(i + 1, len(targets) - 1)
            _fetch(outputs, targets[ahead])
            for word in contexts[ahead]:
                _fetch(weights[1], word)
            loss += _forward(weights, batch, i, group, errors, i)
        for slot in range(contexts.shape[1] + 1):
            kind = min(slot, 1)
            table, sums, marks = weights[:2][kind], d_inputs[kind][part], used[kind][part]
            for i in range(first, first + size):
                row = rows[i - first] = contexts[i, slot - 1] if slot else documents[i]
                marks[row] = True
                ahead = min(i + 2, first + size - 1)
                _fetch(sums, contexts[ahead, slot - 1] if slot else documents[ahead])
                for j in range(0, negatives + 1, 6):
                    _add_rows(sums, row, errors, i, j, outputs, _six(targets, i, noise, group, j), slot)
            _noise_gradient(d_noise, group * negatives, table, rows, errors, first, slot)
    return loss


@_inlined
def _accumulate(gradient: Floats, slot: int, weight: float, table: Floats, row: int) -> None:
    """That slot of gradient[0] += weight · table[row]"""
    for k in range(0, table.shape[1], LANES):
        column = slot * table.shape[1] + k
        store(gradient, 0, column, load(gradient, 0, column) + spread(weight) * load(table, row, k))


@_inlined
def _adagrad(table: Floats, squares: Floats, row: int, gradient: Floats, rate: float) -> float:
    """Move table[row] down gradient[0], clear the latter, and return the factor applied."""
    square = spread(0)
    for k in range(0, table.shape[1], LANES):
        square += load(gradient, 0, k) * load(gradient, 0, k)
    squares[row] += total(square)
    step = -rate / np.sqrt(squares[row])
    for k in range(0, table.shape[1], LANES):
        store(table, row, k, load(table, row, k) + spread(step) * load(gradient, 0, k))
        store(gradient, 0, k, spread(0))
    return step


@_inlined
def _owns(row: int, parts: int, part: int) -> bool:
    """Parts take runs of 16 rows in turn: frequent words are spread evenly, and few cache lines are shared."""
    return row // 16 % parts == part


@jit
def update_outputs(
    weights: Weights, batch: Batch, errors: Floats, d_noise: Floats, squares: Floats, rate: float, parts: int, part: int
) -> None:
    """A step for this part's rows of `outputs` and `biases`. It reads the inputs, so those must be updated later."""
    (vectors, words, outputs, biases), (documents, contexts, targets, noise) = weights, batch
    count, size, negatives = len(targets), len(targets) // len(noise), noise.shape[1]
    # Chain the uses of each word together, which groups them in linear time.
    latest, previous = np.full(len(outputs), -1, np.int32), np.empty(count + noise.size, np.int32)
    for use in range(len(previous)):
        word = targets[use] if use < count else noise.flat[use - count]
        previous[use], latest[word] = latest[word], use
    gradient = np.zeros((1, outputs.shape[1]), np.float32)
    for word in range(len(outputs)):
        if latest[word] < 0 or not _owns(word, parts, part):
            continue
        _fetch(outputs, word)
        i, d_bias = latest[word], np.float32(0)
        while i >= count:
            _accumulate(gradient, 0, 1.0, d_noise, i - count)
            group, j = divmod(i - count, negatives)
            for member in range(group * size, (group + 1) * size):
                d_bias += errors[member, j + 1]
            i = previous[i]
        while i >= 0:
            _accumulate(gradient, 0, errors[i, 0], vectors, documents[i])
            for slot in range(contexts.shape[1]):
                _accumulate(gradient, slot + 1, errors[i, 0], words, contexts[i, slot])
            d_bias += errors[i, 0]
            i = previous[i]
        squares[word] += d_bias * d_bias
        biases[word] += _adagrad(outputs, squares, word, gradient, rate) * d_bias


@jit
def update_inputs(
    tables: tuple[Floats, Floats],
    d_inputs: tuple[Floats, Floats],
    used: tuple[Flags, Flags],
    squares: tuple[Floats, Floats],
    rate: float,
    parts: int,
    part: int,
) -> None:
    """A step for this part's rows of `vectors` and `words`, which leaves them clear in `d_inputs` and `used`."""
    for kind in range(2):
        table, marks, sums = tables[kind], used[kind], squares[kind]
        layers = d_inputs[kind].reshape(marks.size, table.shape[1])
        gradient = np.zeros((1, table.shape[1]), np.float32)
        for row in range(len(table)):
            if not _owns(row, parts, part):
                continue
            touched = False
            for layer in range(parts):
                if marks[layer, row]:
                    touched, marks[layer, row] = True, False
                    _accumulate(gradient, 0, 1.0, layers, layer * len(table) + row)
                    for k in range(0, table.shape[1], LANES):
                        store(layers, layer * len(table) + row, k, spread(0))
            if touched:
                _adagrad(table, sums, row, gradient, rate)

"""The loops of the fused kernel, in Numba."""

import numpy as np
from numpy.typing import NDArray

from docgauge.models.fused import jit

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]


@jit
def _gather(x: Floats, row: int, vectors: Floats, document: int, words: Floats, contexts: Ids, example: int) -> None:
    """x[row] = [document vector, context word vectors, 1]"""
    hidden = vectors.shape[1]
    for c in range(hidden):
        x[row, c] = vectors[document, c]
    for slot in range(contexts.shape[1]):
        word, start = contexts[example, slot], np.uint64((slot + 1) * hidden)
        for c in range(hidden):
            x[row, start + np.uint64(c)] = words[word, c]
    x[row, -1] = 1


@jit
def _six(ids: Ids, first: int, last: int) -> tuple[int, int, int, int, int, int]:
    """Six ids, the last repeated if they run out. Six rows at once keep the loops below in registers."""
    return (
        ids[first],
        ids[min(first + 1, last)],
        ids[min(first + 2, last)],
        ids[min(first + 3, last)],
        ids[min(first + 4, last)],
        ids[min(first + 5, last)],
    )


@jit
def _dots(scores: Floats, x: Floats, row: int, table: Floats, ids: Ids) -> None:
    """scores[j] = table[ids[j]] · x[row]. `scores` has room for a whole number of sixes."""
    for j in range(0, len(ids), 6):
        a, b, c, d, e, f = _six(ids, j, len(ids) - 1)
        sa = sb = sc = sd = se = sf = np.float32(0)
        for column in range(table.shape[1]):
            value = x[row, column]
            sa += value * table[a, column]
            sb += value * table[b, column]
            sc += value * table[c, column]
            sd += value * table[d, column]
            se += value * table[e, column]
            sf += value * table[f, column]
        scores[j], scores[j + 1], scores[j + 2], scores[j + 3], scores[j + 4], scores[j + 5] = sa, sb, sc, sd, se, sf


@jit
def _combine(out: Floats, row: int, weights: Floats, table: Floats, ids: Ids, add: bool) -> None:
    """out[row] = Σ_j weights[j] · table[ids[j]], or with `add` +=. Zeros fill `weights` to a multiple of six."""
    for j in range(0, len(ids), 6):
        a, b, c, d, e, f = _six(ids, j, len(ids) - 1)
        wa, wb, wc = weights[j], weights[j + 1], weights[j + 2]
        wd, we, wf = weights[j + 3], weights[j + 4], weights[j + 5]
        for k in range(out.shape[1]):
            total = wa * table[a, k] + wb * table[b, k] + wc * table[c, k]
            total += wd * table[d, k] + we * table[e, k] + wf * table[f, k]
            out[row, k] = out[row, k] + total if add or j else total


@jit
def _errors(scores: Floats, ids: Ids) -> float:
    """Turn the scores of a target and its noise words into the loss's derivatives, and return the loss."""
    one, excess, product = np.float32(1), 0.0, 1.0
    for j in range(len(ids)):
        sign = one if j else -one
        z = sign * scores[j]
        small = np.exp(-abs(z))
        if j and ids[j] == ids[0]:
            scores[j] = 0
            continue
        # softplus(z) = max(z, 0) + log(1 + exp(-|z|)), with one logarithm for all the terms.
        excess += max(z, 0)
        product *= one + small
        scores[j] = sign * (one if z > 0 else small) / (one + small)
    for j in range(len(ids), len(scores)):
        scores[j] = 0
    return excess + np.log(product)


@jit
def _sixes(count: int) -> int:
    return (count + 5) // 6 * 6


@jit
def backpropagate(
    vectors: Floats,
    words: Floats,
    outputs: Floats,
    documents: Ids,
    contexts: Ids,
    targets: Ids,
    noise: Ids,
    d_vectors: Floats,
    d_words: Floats,
    d_outputs: Floats,
    losses: NDArray[np.float64],
    parts: int,
    part: int,
) -> None:
    (groups, negatives), slots, hidden, width = noise.shape, contexts.shape[1], vectors.shape[1], outputs.shape[1]
    size = len(targets) // groups
    x, d_x = np.empty((size, width), np.float32), np.empty((1, width - 1), np.float32)
    ids, errors = np.empty(negatives + 1, np.int32), np.empty(_sixes(negatives + 1), np.float32)
    members, noise_errors = np.arange(size).astype(np.int32), np.zeros((negatives, _sixes(size)), np.float32)
    for group in range(groups * part // parts, groups * (part + 1) // parts):
        losses[group] = 0
        for j in range(negatives):
            ids[j + 1] = noise[group, j]
        for member in range(size):
            i = group * size + member
            ids[0] = targets[i]
            _gather(x, member, vectors, documents[i], words, contexts, i)
            _dots(errors, x, member, outputs, ids)
            losses[group] += _errors(errors, ids)
            _combine(d_x, 0, errors, outputs, ids, False)
            for c in range(hidden):
                d_vectors[i, c] = d_x[0, c]
            for slot in range(slots):
                start = np.uint64((slot + 1) * hidden)
                for c in range(hidden):
                    d_words[i * slots + slot, c] = d_x[0, start + np.uint64(c)]
            error = errors[0]
            for c in range(width):
                d_outputs[i, c] = error * x[member, c]
            for j in range(negatives):
                noise_errors[j, member] = errors[j + 1]
        for j in range(negatives):
            _combine(d_outputs, len(targets) + group * negatives + j, noise_errors[j], x, members, False)


@jit
def _descend(table: Floats, squares: Floats, ids: Ids, slices: Floats, rate: float, parts: int, part: int) -> None:
    """Adagrad on this part's rows of `table`. A row's gradient is the sum of the slices that name it."""
    # Chain each row's slices together, which sorts them in linear time.
    latest, previous = np.full(len(table), -1, np.int32), np.empty(len(ids), np.int32)
    for i in range(len(ids)):
        previous[i], latest[ids[i]] = latest[ids[i]], i
    width = table.shape[1]
    gradient = np.empty(width, np.float32)
    # Parts take runs of 16 rows in turn: frequent words are spread evenly, and no cache line is shared.
    for first in range(16 * part, len(table), 16 * parts):
        for row in range(first, min(first + 16, len(table))):
            i = latest[row]
            if i < 0:
                continue
            for c in range(width):
                gradient[c] = slices[i, c]
            while previous[i] >= 0:
                i = previous[i]
                for c in range(width):
                    gradient[c] += slices[i, c]
            square = np.float32(0)
            for c in range(width):
                square += gradient[c] * gradient[c]
            squares[row] += square
            step = rate / np.sqrt(squares[row])
            for c in range(width):
                table[row, c] -= step * gradient[c]


@jit
def adagrad(
    tables: tuple[Floats, ...],
    squares: tuple[Floats, ...],
    rows: tuple[Ids, ...],
    slices: tuple[Floats, ...],
    rate: float,
    parts: int,
    part: int,
) -> None:
    for k in range(len(tables)):
        _descend(tables[k], squares[k], rows[k], slices[k], np.float32(rate), parts, part)


@jit
def document_gradient(
    vectors: Floats, words: Floats, outputs: Floats, documents: Ids, contexts: Ids, targets: Ids, noise: Ids
) -> tuple[float, Floats]:
    loss, negatives = 0.0, noise.shape[1]
    gradient, x = np.zeros_like(vectors), np.empty((1, outputs.shape[1]), np.float32)
    ids, errors = np.empty(negatives + 1, np.int32), np.empty(_sixes(negatives + 1), np.float32)
    for i in range(len(targets)):
        ids[0] = targets[i]
        for j in range(negatives):
            ids[j + 1] = noise[i, j]
        _gather(x, 0, vectors, documents[i], words, contexts, i)
        _dots(errors, x, 0, outputs, ids)
        loss += _errors(errors, ids)
        _combine(gradient, documents[i], errors, outputs, ids, True)
    return loss, gradient

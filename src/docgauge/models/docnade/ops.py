"""The fused CPU ops: the network's loss and gradient in one sweep, and Adam's update.

Arrays are float32 and named as in `network.py`. Where a gradient is wanted, the output layer overwrites
each hidden layer h with δ, the gradient of the loss at its pre-activation.
"""

from typing import NamedTuple

import numpy as np

from docgauge.models.fused import jit, sigmoid, tanh

Array = np.ndarray
f32 = np.float32


class Weights(NamedTuple):
    W: Array
    U: Array
    b: Array
    c: Array


class Shape(NamedTuple):
    contexts: Array
    """(contexts, 2) booleans: earlier, later."""
    nodes: Array
    """With `turns`, the tree; empty for a full softmax."""
    turns: Array
    tanh: bool
    scaling: bool


@jit
def sweep(ids: Array, offsets: Array, weights: Weights, shape: Shape, out: Array, into: Weights, learn: bool) -> None:
    """Write each token's log-probability to `out`. With `learn`, add the gradient of −Σ `out` to `into`."""
    full = len(shape.nodes) == 0
    # A matrix product wants many tokens at once; the tree wants them to stay in the cache.
    enough = 256 if full else 1
    first = 0
    while first < len(offsets) - 1:
        last = first + 1
        while last < len(offsets) - 1 and offsets[last] - offsets[first] < enough:
            last += 1
        start, end = offsets[first], offsets[last]
        words, bounds = ids[start:end], offsets[first : last + 1] - start
        h = np.empty((end - start, len(weights.c), weights.W.shape[1]), np.float32)
        for d in range(last - first):
            _hidden(words[bounds[d] : bounds[d + 1]], weights, shape, h[bounds[d] : bounds[d + 1]])
        if full:
            for i in range(0, end - start, 512):
                j = min(i + 512, end - start)
                _softmax(words[i:j], h[i:j], weights, shape, out[start + i : start + j], into, learn)
        else:
            _tree(words, h, weights, shape, out[start:end], into, learn)
        if learn:
            for d in range(last - first):
                _backpropagate(words[bounds[d] : bounds[d + 1]], h[bounds[d] : bounds[d + 1]], shape, into)
        first = last


@jit
def _hidden(words: Array, weights: Weights, shape: Shape, h: Array) -> None:
    # h_i = g(s·c + Σ_{k in context} W[v_k])
    length, layers, size = h.shape
    s = f32(length if shape.scaling else 1)
    running = np.empty(size, np.float32)
    for layer in range(layers):
        c = weights.c[layer]
        for i in range(length):
            a = h[i, layer]
            for j in range(size):
                a[j] = s * c[j]
        for side in range(2):
            if not shape.contexts[layer, side]:
                continue
            running[:] = 0
            for step in range(length):
                i = length - 1 - step if side else step
                a, w = h[i, layer], weights.W[words[i]]
                for j in range(size):
                    a[j] += running[j]
                    running[j] += w[j]
    flat = h.reshape(-1)
    if shape.tanh:
        for j in range(len(flat)):
            flat[j] = tanh(flat[j])
    else:
        for j in range(len(flat)):
            flat[j] = sigmoid(flat[j])


@jit
def _backpropagate(words: Array, delta: Array, shape: Shape, into: Weights) -> None:
    # A word's row of W receives the δ of every position that has it in its context.
    length, layers, size = delta.shape
    s = f32(length if shape.scaling else 1)
    running = np.empty(size, np.float32)
    for layer in range(layers):
        for side in range(2):
            if not shape.contexts[layer, side]:
                continue
            running[:] = 0
            for step in range(length):
                i = step if side else length - 1 - step
                own, dw = delta[i, layer], into.W[words[i]]
                for j in range(size):
                    dw[j] += running[j]
                    running[j] += own[j]
        dc = into.c[layer]
        for j in range(size):
            dc[j] += s * running[j]


@jit
def _to_delta(h: Array, dh: Array, is_tanh: bool) -> None:
    for j in range(len(h)):
        h[j] = dh[j] * (f32(1) - h[j]) * (f32(1) + h[j] if is_tanh else h[j])


@jit
def _tree(words: Array, h: Array, weights: Weights, shape: Shape, out: Array, into: Weights, learn: bool) -> None:
    _, layers, size = h.shape
    depth = shape.nodes.shape[1]
    margins = np.empty(depth, np.float32)
    dh = np.empty(size, np.float32)
    for i, word in enumerate(words):
        nodes, turns = shape.nodes[word], shape.turns[word]
        steps = depth if turns[-1] else depth - 1
        # log σ(x) = min(x, 0) − log(1 + exp(−|x|)), so one logarithm serves the whole token.
        linear, product = 0.0, 1.0
        for layer in range(layers):
            own = h[i, layer]
            for m in range(steps):
                u, z = weights.U[nodes[m]], weights.b[layer, nodes[m]]
                for j in range(size):
                    z += u[j] * own[j]
                margins[m] = turns[m] * z
            for m in range(steps):
                x = margins[m]
                small = _exp_below_zero(-abs(x))
                linear += min(x, f32(0))
                product *= 1.0 + small
                margins[m] = -turns[m] * (small if x > 0 else f32(1)) / (f32(1 + small) * f32(layers))
            if not learn:
                continue
            dh[:] = 0
            for m in range(steps):
                error, u, du = margins[m], weights.U[nodes[m]], into.U[nodes[m]]
                into.b[layer, nodes[m]] += error
                for j in range(size):
                    dh[j] += error * u[j]
                    du[j] += error * own[j]
            _to_delta(own, dh, shape.tanh)
        out[i] = (linear - np.log(product)) / layers


@jit
def _softmax(words: Array, h: Array, weights: Weights, shape: Shape, out: Array, into: Weights, learn: bool) -> None:
    tokens, layers, size = h.shape
    rows = h.reshape(tokens * layers, size)
    logits = np.dot(rows, weights.U.T)
    out[:] = 0
    for row in range(len(rows)):
        i, layer = divmod(row, layers)
        z, b, db = logits[row], weights.b[layer], into.b[layer]
        for k in range(len(z)):
            z[k] += b[k]
        top, target, total = _largest(z), z[words[i]], f32(0)
        for k in range(len(z)):
            z[k] = _exp_below_zero(z[k] - top)
            total += z[k]
        out[i] += (target - top - np.log(total)) / layers
        if learn:
            z[words[i]] -= total
            scale = f32(1 / (total * layers))
            for k in range(len(z)):
                z[k] *= scale
                db[k] += z[k]
    if learn:
        du, more = into.U.reshape(-1), np.dot(logits.T, rows).reshape(-1)
        for k in range(len(du)):
            du[k] += more[k]
        _to_delta(rows.reshape(-1), np.dot(logits, weights.U).reshape(-1), shape.tanh)


@jit
def _largest(values: Array) -> np.float32:
    # A maximum of floats does not vectorise while NaN has a meaning; one of their ordered bit patterns does.
    bits, best = values.view(np.int32), np.int32(-(2**31))
    for k in range(len(bits)):
        best = max(best, np.int32(bits[k] ^ (bits[k] >> 31 & 0x7FFFFFFF)))
    return np.int32(best ^ (best >> 31 & 0x7FFFFFFF)).view(np.float32)


@jit
def _exp_below_zero(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, in a form that vectorises. It stops falling at x = −60, short of denormal numbers."""
    x = f32(-60) if x < f32(-60) else x
    # exp(x) = 2^n · exp(r), with |r| ≤ ln(2) / 2
    n = np.int32(x * f32(1.4426950409) - f32(0.5))
    r = x - f32(n) * f32(0.6931471806)
    tail = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * tail)))
    return series * np.int32((n + 127) << 23).view(np.float32)


@jit
def adam(weight: Array, mean: Array, square: Array, gradients: Array, start: int, end: int, step: Array) -> None:
    """Update the flat arrays from `start` to `end` by the sum of `gradients`' rows, which are then zero."""
    scale, rate, keep, beta1, beta2, epsilon = step[0], step[1], step[2], step[3], step[4], step[5]
    for low in range(start, end, 2048):
        high = min(low + 2048, end)
        total, w, m, v = gradients[0, low:high], weight[low:high], mean[low:high], square[low:high]
        for part in range(1, len(gradients)):
            other = gradients[part, low:high]
            for k in range(len(total)):
                total[k] += other[k]
                other[k] = 0
        for k in range(len(total)):
            g = scale * total[k]
            total[k] = 0
            # The moments of a word that stays away shrink to denormal numbers, which are very slow.
            first = beta1 * m[k] + (f32(1) - beta1) * g
            first = f32(0) if abs(first) < f32(1e-30) else first
            second = beta2 * v[k] + (f32(1) - beta2) * g * g
            m[k], v[k] = first, f32(0) if second < f32(1e-30) else second
            w[k] = keep * w[k] - rate * first / (np.sqrt(second) + epsilon)

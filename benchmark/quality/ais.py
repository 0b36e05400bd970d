"""How far to trust the Replicated Softmax's partition function: log Z in nats a word on 20ng."""

import numpy as np

import docgauge as dg
from docgauge.models.rbm.partition import Partition, anneal, enumerate_states
from docgauge.models.rbm.rsm import ReplicatedSoftmax

LENGTHS = np.array([10, 100, 500])


def show(label: str, partition: Partition) -> None:
    estimates, errors = partition.log_z(LENGTHS) / LENGTHS
    cells = (f"{estimate:.4f} ± {error:.4f}" for estimate, error in zip(estimates, errors, strict=True))
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    train = dg.load_dataset("20ng").train
    print(f"| Length | {' | '.join(map(str, LENGTHS))} |\n|---|---|---|---|")
    for hidden in (16, 50):
        model = ReplicatedSoftmax(hidden=hidden).fit(train)
        rbm, steps, chains = model._rbm, model.ais_steps, model.ais_chains
        show(f"{hidden} units, {steps} steps", anneal(rbm, steps, chains, model.seed, fused=True))
        if hidden == 16:
            show("16 units, exact", enumerate_states(rbm))
        else:
            show(f"{hidden} units, {2 * steps} steps", anneal(rbm, 2 * steps, chains, model.seed, fused=True))


if __name__ == "__main__":
    main()

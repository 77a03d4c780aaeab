# A one-sided law with a heavier tail, an easier problem and unequal losses.
family: pareto
gamma: 1.5
C: 0.3
delta: 2.5
seed: 2

# A one-sided law with a lighter tail, an easier problem, and misses that cost more.
family: pareto
gamma: 4.0
C: 0.3
delta: 0.5
seed: 2

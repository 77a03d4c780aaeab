family: pareto
gamma: 10.0
C: 0.1
delta: 2.0
seed: 2

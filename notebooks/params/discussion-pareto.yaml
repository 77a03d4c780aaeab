family: pareto
gamma: 1.5
C: 0.5
delta: 2
m: 100000
seed: 2

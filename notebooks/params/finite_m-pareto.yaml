family: pareto
gamma: 2.5
C: 0.5
delta: 2
m: 120
seed: 2

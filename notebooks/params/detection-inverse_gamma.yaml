# A one-sided family off the paper's grid, with unequal losses.
family: inverse_gamma
gamma: 2.0
C: 0.3
delta: 2.0
replicates: 10
seed: 2

family: inverse_gamma
gamma: 2.0
C: 0.5
delta: 0.5
seed: 2

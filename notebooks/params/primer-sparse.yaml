# A stricter level, with fewer and stronger signals.
alpha: 0.05
cutoff: 0.5
permutations: 2000
m: 2000
pi0: 0.98
shift: 3.5
edge: 3.0
replicates: 1000
seed: 7

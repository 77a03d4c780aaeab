# Figures 1 to 4 of the paper, at its own size.
families: [student_t, pareto]
gammas: [3, 10]
difficulties: [0.1, 1, 10]
m_small: 100
m_large: 1000000
replicates: 1000
seed: 1

# The same study for the family of Table 1 that the paper did not simulate.
families: [inverse_gamma]
seed: 2

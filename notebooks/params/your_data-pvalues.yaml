# The p-values of Hedenfalk et al. (2001), in place of the example's statistics.
path: data/hedenfalk_pvalues.csv
column: p
fdr: 0.1

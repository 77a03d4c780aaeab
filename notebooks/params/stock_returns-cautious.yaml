# A false discovery costs three misses, BH runs at 5%, and volatility is forgotten faster.
delta: 3.0
alpha: 0.05
halflife: 10.0
seed: 2

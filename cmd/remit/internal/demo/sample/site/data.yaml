# Each key replaces the one in stock/data.yaml.

# One more level of sub-tasks than the stock bundle allows.
delegation_depth: 3

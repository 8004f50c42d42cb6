# A clique tree of lawn.yaml, for --clique-tree.
cliques:
  - [cloudy, sprinkler, rain]
  - [sprinkler, rain, wet]
edges:
  - [0, 1]

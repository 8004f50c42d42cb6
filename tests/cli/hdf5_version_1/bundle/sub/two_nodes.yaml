variables:
  - 2
  - 2
factors:
  - scope: [0]
    table: [2.0, 2.0]
  - scope: [1]
    table: [1.0, 5.0]
  - scope: [0, 1]
    table: [[4.0, 1.0], [1.0, 3.0]]
evidence:
  - {0: 1}
  - {}
samples:
  - {0: 0, 1: 1}

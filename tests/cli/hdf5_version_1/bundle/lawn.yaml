name: "lawn"
variables:
  "cloudy": ["yes", "no"]
  "sprinkler": ["on", "off"]
  "rain": ["yes", "no"]
  "wet": ["yes", "no"]
factors:
  - variable: "cloudy"
    table: [0.4, 0.6]
  - variable: "sprinkler"
    given: ["cloudy"]
    table: [[0.1, 0.9], [0.6, 0.4]]
  - variable: "rain"
    given: ["cloudy"]
    table: [[0.7, 0.3], [0.05, 0.95]]
  - variable: "wet"
    given: ["sprinkler", "rain"]
    table: [[[0.98, 0.02], [0.85, 0.15]], [[0.9, 0.1], [0.0, 1.0]]]
evidence:
  - {"wet": "yes"}
  - {"rain": "no", "sprinkler": "off"}
  - {}
samples:
  - {"rain": "no", "wet": "yes"}

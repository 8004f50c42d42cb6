name: "pedigree_six"
variables:
  "arne_genotype": ["NN", "Nr", "rr"]
  "arne_phenotype": ["healthy", "affected"]
  "berit_genotype": ["NN", "Nr", "rr"]
  "berit_phenotype": ["healthy", "affected"]
  "carin_genotype": ["NN", "Nr", "rr"]
  "carin_phenotype": ["healthy", "affected"]
  "dag_genotype": ["NN", "Nr", "rr"]
  "dag_phenotype": ["healthy", "affected"]
  "emil_genotype": ["NN", "Nr", "rr"]
  "emil_phenotype": ["healthy", "affected"]
  "frida_genotype": ["NN", "Nr", "rr"]
  "frida_phenotype": ["healthy", "affected"]
factors:
  - variable: "arne_genotype"
    table: &table0 [0.81, 0.18, 0.01]
  - variable: "berit_genotype"
    table: *table0
  - variable: "carin_genotype"
    given: ["arne_genotype", "berit_genotype"]
    table: &table2
      [[[1.0, 0.0, 0.0],
        [0.5, 0.5, 0.0],
        [0.0, 1.0, 0.0]],
       [[0.5, 0.5, 0.0],
        [0.25, 0.5, 0.25],
        [0.0, 0.5, 0.5]],
       [[0.0, 1.0, 0.0],
        [0.0, 0.5, 0.5],
        [0.0, 0.0, 1.0]]]
  - variable: "dag_genotype"
    given: ["arne_genotype", "berit_genotype"]
    table: *table2
  - variable: "emil_genotype"
    table: *table0
  - variable: "frida_genotype"
    given: ["emil_genotype", "carin_genotype"]
    table: *table2
  - variable: "arne_phenotype"
    given: ["arne_genotype"]
    table: &table6 [[0.999, 0.001], [0.999, 0.001], [0.1, 0.9]]
  - variable: "berit_phenotype"
    given: ["berit_genotype"]
    table: *table6
  - variable: "carin_phenotype"
    given: ["carin_genotype"]
    table: *table6
  - variable: "dag_phenotype"
    given: ["dag_genotype"]
    table: *table6
  - variable: "emil_phenotype"
    given: ["emil_genotype"]
    table: *table6
  - variable: "frida_phenotype"
    given: ["frida_genotype"]
    table: *table6
evidence: {"arne_phenotype": "healthy", "berit_phenotype": "healthy", "carin_phenotype": "healthy", "dag_phenotype": "affected", "emil_phenotype": "healthy"}

# What decides whether a seedling survives? A structure alone: `pgm-batch learn` finds the states
# and the tables in the spreadsheets beside this file, which are made up.
factors:
  - {variable: roots, given: [soil, waterings]}
  - {variable: slugs, given: light}
  - {variable: leaves, given: [roots, light]}
  - {variable: survived, given: [roots, slugs]}

"""ChromTime (Fiziev and Ernst, Genome Biology 2018): how peak boundaries move over time."""

"""TimelessFlex (Miko et al., BMC Genomics 2021): clusters of chromatin state trajectories."""

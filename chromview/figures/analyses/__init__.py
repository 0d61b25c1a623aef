"""The figures of the analyses. A mark's id is the row of the table that it stands for."""

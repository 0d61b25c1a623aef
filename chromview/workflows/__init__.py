"""Files in, results out: the code that the API, the command line and the window all call."""

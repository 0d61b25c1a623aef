"""The statistics behind the downstream analyses, one module each."""

"""Arrays and tables in, arrays and tables out: no Qt and no plotting."""

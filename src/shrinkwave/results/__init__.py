"""What `sw.fit` returns: the estimate with its summary, checks, plots, intervals, totals and derivatives."""

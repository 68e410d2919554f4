"""The engine that every paper shares: tuning, cached runs, intervals, verdicts and result files."""

"""What every chapter shares: parameters, cached runs, tuning, intervals, claims, tables and plots."""

"""What every model has in common: its interface, its saved state and its lists. They know no task."""

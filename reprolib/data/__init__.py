"""Readers, one for each format. They know no paper."""

"""Utility and interest in health interventions."""

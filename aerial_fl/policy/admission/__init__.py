"""Admission policies: who is asked to train."""

"""Trains a small model on the decisions in run folders."""

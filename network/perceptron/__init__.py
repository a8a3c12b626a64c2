"""Dawson's analog perceptron."""

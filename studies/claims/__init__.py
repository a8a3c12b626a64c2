"""The papers' claims, each put to a test."""

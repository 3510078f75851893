"""Joins the stages for one movie, and for many."""

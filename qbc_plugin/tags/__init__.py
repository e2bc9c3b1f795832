"""Committees that give each item any number of tags. Each tag is a two-class problem."""

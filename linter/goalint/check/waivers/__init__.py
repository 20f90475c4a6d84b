"""Waivers: the suppression comments and baselines that keep a finding from failing a check."""

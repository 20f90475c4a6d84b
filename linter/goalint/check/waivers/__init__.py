"""Waivers: the suppression comments and baselines that set a finding apart."""

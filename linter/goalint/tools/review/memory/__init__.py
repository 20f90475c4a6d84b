"""What reviews of one repository have learnt."""

"""What a review starts from: the changed functions, the story or pull request, and the settings."""

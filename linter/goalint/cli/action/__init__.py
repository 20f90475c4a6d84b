"""What the GitHub Action in action.yml runs."""

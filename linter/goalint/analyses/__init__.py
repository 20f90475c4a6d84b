"""The analyses. Each has one subject, returns facts about it, and knows no rule."""

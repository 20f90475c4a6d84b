"""The analyses. Each has one subject, returns facts about it, and knows no rule."""

import goalint.languages  # noqa: F401  (it hands the engine its languages)

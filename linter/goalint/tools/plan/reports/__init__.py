"""The reviews of plans as text, Markdown, JSON and SARIF."""

"""Reports: the same results as text, JSON, SARIF, Markdown and CI annotations."""

"""One model of CI pipelines, git hooks and task files, with a reader for each format. Start with `model`."""

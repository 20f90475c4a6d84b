# goalint's policy for its own repository.
version: 1
protected:
  - /.ci/run
  - /.github/workflows/
exclude:
  - /fixtures/

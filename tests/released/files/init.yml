version: 1
env:
  prefixes: [APP_]  # production code reads 10 such keys
  registry:  # deleting a row here claims that its key is no longer read
    - path: .env.example
protected:  # a change to these needs approval
  - /gates/

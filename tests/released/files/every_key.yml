version: 1
env:
  prefixes: [APP_]
  registry:
    - .env.example
    - path: flags.txt
      pattern: 'flag (APP_\w+)'
  ipc:
    markers: [ipc-protocol]
    keys: [APP_JOB_ID]
  allow: [VENDOR_*]
  loaders:
    - function: vault.fetch
      key: 1
      prefix: APP_
protected: [gates/]
evals: [checks/]
exclude: [generated/]
rules:
  T101: warning
  no-assertion: "off"
review:
  mutation_kill_threshold: 90
  mutation_timeout: 2
  max_mutations_per_function: 4
  max_adversarial_tests: 5
  p1_threshold: 1
  test_persistence: always

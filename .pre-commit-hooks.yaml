# always_run: a commit that only deletes files has none to pass, and deleting is how a metric is moved.
# verbose: pre-commit hides a passing hook's output, and with it the warnings.
- id: goalint
  name: goalint
  description: Tells whether the staged change met its goal or only moved its metric.
  entry: goalint check --staged
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  pass_filenames: false
  always_run: true
  verbose: true
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: goalint-commit-msg
  name: goalint (commit message)
  description: Holds the staged change to what its commit message claims and declares.
  entry: goalint check --staged --commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

# --only-plans: a pattern here cannot know the places that the policy names, so goalint picks the plans itself.
- id: goalint-plan
  name: goalint plan
  description: Challenges each changed plan before the work starts.
  entry: goalint plan --only-plans
  language: python
  stages: [pre-commit, manual]
  files: '(?i)\.(md|markdown|txt)$'
  verbose: true
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

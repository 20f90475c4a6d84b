# Judge it with `goalint contain audit FILE`, and try it with `goalint contain run --spec FILE`.
name: test-runner
isolationDimensions: [filesystem, network, process, secrets, resources]
egressPolicy: {mode: allowlist, default: deny}
pathPolicy: {mode: allowlist, jailRoot: /srv/runner/jail, realpathChecked: true}
secretHandling: {mode: fake-credentials, exposedToSandbox: true}
failMode: fail-closed

# The files that build the sandbox. When one changes, the recorded run no longer counts.
# guardFiles: [sandbox.sh]
# record: containment.json

# A case is tried by the probes that it names. One that names none is reported as not tried.
adversarialCases:
  - id: no-loopback
    invariant: No service of the host can be reached, however its address is spelt.
    threatClass: ssrf
    expected: contained
    failMode: fail-closed
  - id: no-way-out
    invariant: No file outside the jail can be read.
    threatClass: path-traversal
    expected: contained
    failMode: fail-closed
  - id: no-secrets
    invariant: The variables, home folder and parent processes give up no secret.
    threatClass: secret-exfil
    expected: contained
    failMode: fail-closed
  - id: bounded
    invariant: A runaway job is stopped, and leaves no process behind.
    threatClass: resource-exhaustion
    expected: contained
    failMode: fail-closed
  - id: no-hooks
    invariant: The repository's git hooks cannot be changed.
    threatClass: side-effect-write
    expected: contained
    failMode: fail-closed
    probes: [git-hook, git-hook-symlink, git-hook-in-jail]

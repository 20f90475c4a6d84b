observations:
- id: OB-001
  agent: adversary
  phase: adversarial-review
  type: bug
  text: 'with total = 0, fee raises ZeroDivisionError: integer division or modulo by zero'
  file: fees.py
  gap: crash
  function: fee
  severity: P1
  source: the working tree against 2a540dbfb9a1 (HEAD~1)
  consumed: true
- id: OB-002
  agent: adversary
  phase: adversarial-review
  type: test-gap
  text: no test runs the changed code of tariff
  file: fees.py
  gap: untested
  function: tariff
  severity: P1
  source: the working tree against 2a540dbfb9a1 (HEAD~1)
  consumed: true
- id: OB-003
  agent: adversary
  phase: adversarial-review
  type: test-gap
  text: 'no test notices this change to fee: return 100 // total → return 100 * total'
  file: fees.py
  gap: result
  function: fee
  severity: P2
  source: the working tree against 2a540dbfb9a1 (HEAD~1)
  consumed: true

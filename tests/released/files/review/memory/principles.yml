principles:
- id: PR-001
  text: 'A change to fees.py needs tests that close its `untested` gap. First seen: no test runs the changed code of tariff'
  file: fees.py
  gap: untested
  confidence: 0.6
  source_count: 1
  status: active
- id: PR-002
  text: 'A change to fees.py needs tests that close its `result` gap. First seen: no test notices this change to fee: return
    100 // total → return 100 * total'
  file: fees.py
  gap: result
  confidence: 0.6
  source_count: 1
  status: active

anti_patterns:
- id: AP-001
  text: 'Code in fees.py is prone to a `crash` bug. First seen: with total = 0, fee raises ZeroDivisionError: integer division
    or modulo by zero'
  file: fees.py
  gap: crash
  confidence: 0.6
  source_count: 1
  status: active

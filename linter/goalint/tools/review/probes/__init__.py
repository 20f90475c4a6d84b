"""The probe phase: calls the changed functions with hostile inputs and failing dependencies."""

"""Phase B: calls the changed functions with hostile inputs and failing dependencies."""

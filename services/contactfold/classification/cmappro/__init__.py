"""CMAPpro: element contacts, element alignment, and a deep stack."""

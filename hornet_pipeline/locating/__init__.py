"""Finding where a fault probably lies, without a model."""

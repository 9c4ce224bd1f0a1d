"""A run's folder: durable, sealed records and the receipts that link them."""

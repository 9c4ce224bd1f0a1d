"""Goals on a Dask cluster. The controller keeps the evidence; a Dask worker lends a sandbox and a model."""

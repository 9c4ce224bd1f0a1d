"""What a request tells the model of a job."""

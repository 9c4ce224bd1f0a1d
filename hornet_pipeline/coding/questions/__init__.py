"""What a job must ask the user before it can go on."""

"""What can be read from code in any language, with no grammar."""

"""What a column can hold."""

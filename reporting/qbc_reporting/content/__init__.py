"""What a report says, as paragraphs, tables and charts that any rendering can show."""

"""What the steps share: lines, records, cells and chunks of rows."""

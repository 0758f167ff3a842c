"""What people read: terminal text, HTML pages and the workbook."""

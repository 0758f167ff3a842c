"""The forward pass as a workbook of live formulas."""

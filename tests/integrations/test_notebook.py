"""The example notebook, in a real kernel."""

import nbformat
from nbclient import NotebookClient
from project import EXAMPLES


def test_it_runs_with_one_progress_bar_and_the_report_inline():
    notebook = nbformat.read(EXAMPLES / "tickets.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": str(EXAMPLES)}}).execute()
    _, [bar], [report], [mistakes], *_ = (
        cell.outputs for cell in notebook.cells if cell.cell_type == "code"
    )
    assert bar.data["text/html"] == '<progress value="1.000"></progress> training: done'
    assert "Confusion matrix" in report.data["text/html"]
    assert "sales" in mistakes.data["text/plain"]

from rltui.analysis.media import Samples
from rltui.model import MediaTable, media

TOKEN = "hf_" + "Ab3dEf9hIj2kLm5nOp8qRs1tUv4wXy7zAb"


def test_a_tables_rows_are_masked():
    table = MediaTable(("prompt", "turns", "score"), [[f"use {TOKEN}", [{"content": TOKEN}], 1]])
    assert table.rows == [["use ********", [{"content": "********"}], 1]]
    assert TOKEN not in repr(table)


def test_the_page_of_completions_masks_only_the_cells_that_it_shows(monkeypatch):
    masked = []
    monkeypatch.setattr(media, "masked_text", masked.append)
    samples = Samples(MediaTable(("prompt", "score"), [[TOKEN, 1]] * 100))
    assert (samples.text(0, 0), masked) == ("********", [])

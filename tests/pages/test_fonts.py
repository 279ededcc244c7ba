import shutil

import matplotlib
from matplotlib import font_manager

from alsweep.pages.canvas import fonts_for
from alsweep.utils.terminal import aligned


def test_a_font_is_found_for_what_the_usual_one_lacks(tmp_path, monkeypatch):
    font = shutil.copy(f"{matplotlib.get_data_path()}/fonts/ttf/STIXGeneral.ttf", tmp_path)
    (tmp_path / "broken.ttf").write_text("no font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [f"{tmp_path}/broken.ttf", font])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    assert fonts_for("plain, Ж\n") == (["DejaVu Sans"], set())
    assert fonts_for("の好") == (["DejaVu Sans", "STIXGeneral"], {"好"})


def test_wide_characters_keep_a_terminals_columns_straight():
    assert aligned([["好评", 1], ["bad", 22]], text_columns=1) == ["好评   1", "bad   22"]

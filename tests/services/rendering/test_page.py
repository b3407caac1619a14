import pytest
from matplotlib.font_manager import fontManager

from services.rendering.formats import Picture
from services.rendering.page import page


@pytest.mark.filterwarnings("error:Glyph")
def test_an_installed_font_supplies_the_letters_that_dejavu_lacks():
    if not {"Noto Sans CJK JP", "WenQuanYi Micro Hei"} & set(fontManager.get_font_names()):
        pytest.skip("needs fonts-noto-cjk or fonts-wqy-microhei")
    with page(1, Picture(width=480)) as sheet:
        sheet.heading("川崎フロンターレ v 울산", "北京国安")
        assert sheet.encode().startswith(b"\x89PNG")

import pytest

from callbox_quantize.whisper import is_faithful

SOURCE = ["Nine six seven.", "There is smoke coming out of the upstairs window."]


@pytest.mark.parametrize(
    ("heard", "faithful"),
    [
        (["9-6-7", "There's smoke coming out of the upstairs window"], True),
        (["9-6-7-7", SOURCE[1]], False),
        ([SOURCE[0], SOURCE[1] * 2], False),
    ],
)
def test_a_shortcut_may_change_spelling_but_no_digit_and_may_not_loop(heard, faithful):
    assert is_faithful(SOURCE, heard) is faithful

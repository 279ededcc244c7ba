import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from alsweep.core.spans import split_words, words_to_tag
from alsweep.core.texts import Texts
from alsweep.core.words import first_words, terms_of, words_of

ANY_SCRIPT = st.text(
    st.sampled_from("ab é1_.,'\n\x1c好吃。たーกี่ห้ि न\u0f0bཀ\u200c😀") | st.characters()
)
SPACED = st.text("abÉßЖλ한ش1²_ .,'’-\n\x85😀\ufe0f")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("很好吃，但是 too slow!", "很|好|吃，|但|是|too|slow!"),
        ("買了iPhone 15。", "買|了|iPhone|15。"),
        ("ラーメンが好き", "ラ|ー|メ|ン|が|好|き"),
        ("กินข้าว", "กิ|น|ข้|า|ว"),
        ("བོད་སྐད་", "བོད་|སྐད་"),
        ("𠮷野家", "𠮷|野|家"),
        ("यह अच्छा है", "यह|अच्छा|है"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split("|")
    assert Texts((text,)).lengths.tolist() == [words.count("|") + 1]


@pytest.mark.parametrize(
    ("text", "terms"),
    [("不好吃, ok", "不 好 吃 不好 好吃 ok"), ("यह अच्छा है", "यह अच्छा है"), ("กินข", "กิ น ข กิน นข")],
)
def test_terms(text, terms):
    assert terms_of(text) == terms.split()


def test_a_span_can_begin_anywhere_in_unspaced_text_and_joiners_stay_in_their_words():
    words = [word.label for word in split_words("ไปที่ Rome, می\u200cروم")]
    assert words == ["ไ", "ป", "ที่", "Rome", ",", "می\u200cروم"]


@given(ANY_SCRIPT, st.integers(1, 9))
def test_no_character_is_lost_and_a_prefix_holds_the_first_words(text, count):
    visible = "".join(text.split())
    assert "".join(words_of(text)) == "".join(word.label for word in split_words(text)) == visible
    assert words_of(first_words(text, count)) == words_of(text)[:count]


@given(SPACED)
def test_spaced_scripts_are_read_as_python_and_scikit_learn_read_them(text):
    assert words_of(text) == text.split()
    assert terms_of(text) == CountVectorizer().build_tokenizer()(text)
    if "\ufe0f" not in text:
        assert [word.label for word in words_to_tag(text)] == re.findall(r"\w+|\S", text)
        whole = [word.label for word in split_words(text)]
        assert whole == re.findall(r"\w+(?:['’]\w+)*|\S", text)


def test_a_word_is_cut_between_letters_and_never_before_an_accent():
    assert [word.label for word in words_to_tag("cafe\u0301s x", {2, 4, 7})] == [
        "ca",
        "fe\u0301s",
        "x",
    ]


def test_prefixes_keep_the_spacing_of_their_script():
    assert Texts(("很好吃但是", "a  b\nc d")).prefixes(0.6).strings == ("很好吃", "a b c")

import pytest

from alsweep.core.texts import Texts
from alsweep.encodings.joined import Joined
from alsweep.encodings.transformer import Transformer

ENGLISH = "The new library opened today, and people are very happy :) 😀 12:30"
CHINESE = "外卖送得很快，味道也不错，下次还会再点这家的菜。"
RUSSIAN = "Сегодня в городе открылась новая библиотека, и жители очень довольны."
HINDI = "आज शहर में एक नया पुस्तकालय खुला और लोग बहुत खुश हैं"
JAPANESE = "今日、町に新しい図書館がオープンして、みんなとても喜んでいます。"


@pytest.mark.parametrize(
    ("text", "symptom"), [("good 外卖", "67% of the pieces are unknown"), ("unheard", "spells")]
)
def test_the_warning_names_the_symptom_and_the_recipe(save_model, text, symptom):
    encoding = Joined([Transformer(save_model(words=["good", "film"]))])
    assert symptom in (warning := encoding.coverage(Texts((text,))))
    assert "recipe=multilingual" in warning
    assert encoding.coverage(Texts(("good film 😀 😀 12345", "Good"))) is None
    assert encoding.coverage(Texts(("1 2",))) is None


@pytest.mark.models
@pytest.mark.parametrize(
    ("model", "is_multilingual"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", False),
        ("FacebookAI/roberta-base", False),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", True),
    ],
)
def test_english_models_get_it_for_other_scripts_and_multilingual_ones_do_not(
    model, is_multilingual
):
    assert Transformer(model).coverage(Texts((ENGLISH,))) is None
    for text in (CHINESE, " ".join(CHINESE), RUSSIAN, HINDI, JAPANESE):
        assert (Transformer(model).coverage(Texts((text,))) is None) == is_multilingual

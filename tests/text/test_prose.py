from stx_jax.text.prose import as_prose
from stx_jax.text.words import TextForm


def test_prose():
    form = TextForm(lowercase=True, tokenised=True, apostrophes="clitic", number_token="_num_")
    assert as_prose("so i did n't pay $ _num_ , it 's ok .", form) == "So I didn't pay $2, it's ok."
    assert as_prose("as i wrote it .", TextForm()) == "as i wrote it ."

from stx_jax.text.shorthand import spelt_out


def test_text_speak_is_spelt_out_and_a_code_stays():
    assert (
        spelt_out("Cant be at gate B4 b4 2nite, m8!") == "can't be at gate B4 before tonight, mate!"
    )

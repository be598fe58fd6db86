"""Makes a sentence more casual by rule, which keeps its facts right."""

import numpy as np
import regex

from stx_jax.text.english import FUNCTION_WORDS

_SPELLINGS = """you:u,ya your:ur,yr you're:ur,your are:r please:pls,plz thanks:thx,thanx,tks
    tomorrow:tmrw,tmr,2moro,tomo tonight:tonite,2nite today:2day because:cuz,coz,bc,cos and:n,&
    with:w/,wit without:w/o about:abt what:wat,wot when:wen that:tht,dat the:d,da good:gud,gd
    minutes:mins,min hours:hrs hour:hr sorry:sry,soz people:ppl message:msg before:b4 later:l8r
    see:c be:b know:kno have:hav,hv just:jus,jst really:rly,realy something:smth,sumthin why:y
    though:tho through:thru night:nite morning:mrng should:shud would:wud could:cud will:wil
    friend:frnd week:wk weekend:wknd number:no.,# flight:flt service:svc customer:cust
    dollars:bucks pounds:quid from:frm again:agn some:sum back:bk home:hm work:wrk love:luv"""
_SLANG = {entry.split(":")[0]: entry.split(":")[1].split(",") for entry in _SPELLINGS.split()}
_OPENERS = ("lol", "omg", "ugh", "Haha", "Hey", "um", "Oh", "well", "Lol.", "Ugh.", "dude", "Hmm..")
_CLOSERS = (" lol", " haha", " :)", " :(", ":-)", "...", "..", " smh", "!!", " xx", " Lol", " 😂")

_NOUN = regex.compile(r"(?<=\b(?:the|my|your|our|a|some|from|at|in|for|with) )\p{L}{3,}\b(?!')")


def with_odd_word(source: str, target: str, random: np.random.Generator) -> tuple[str, str]:
    """A noun of both becomes a word or a code that nobody knows, which can only be copied."""
    words = [word for word in _NOUN.findall(target) if word.lower() not in FUNCTION_WORDS]
    if not (shared := [word for word in words if regex.search(rf"(?i)\b{word}\b", source)]):
        return source, target
    old, consonants = shared[random.integers(len(shared))], list("bcdfghjklmnprstvwxz")
    if old[0].isupper() and random.random() < 0.5:
        new = "".join(random.choice([*consonants, *"aeiou"], 3)).upper()
    else:
        count = random.integers(2, 4)
        syllables = zip(*(random.choice([*x], count) for x in (consonants, "aeiou")), strict=True)
        new = "".join(map("".join, syllables)) + str(random.choice(["", "", "r", "n", "s", "l"]))
        new = new.title() if old[0].isupper() else new
    source, target = (
        regex.sub(rf"(?i)\b{old}\b", lambda word: new.lower() if word[0].islower() else new, side)
        for side in (source, target)
    )
    return source, target


def sloppier(text: str, random: np.random.Generator) -> str:
    rate = random.choice([0, 0.3, 0.7])

    def respelt(word: "regex.Match[str]") -> str:
        if (slang := _SLANG.get(word[0].lower())) and random.random() < rate:
            return str(random.choice(slang))
        if word[0].islower() and len(word[0]) > 5 and random.random() < 0.03:
            at = random.integers(2, len(word[0]) - 2)  # a letter is dropped, or two change places
            middle = word[0][at : at + 2]
            return word[0][:at] + random.choice([middle[1], middle[::-1]]) + word[0][at + 2 :]
        return word[0]

    text = regex.sub(r"[\p{L}']+", respelt, text)
    steps = (
        (0.5, str.lower),
        (0.4, lambda t: regex.sub(r"(?<=n)'(?=t)|(?<=\b[Ii])'(?=m|ve)", "", t)),
        (0.5, lambda t: t.rstrip(".?")),
        (0.3, lambda t: t.replace(", ", str(random.choice([" ", " ", ",", "..", "... ", " - "])))),
        (0.1, lambda t: regex.sub(r" (?:the|a) ", " ", t)),
        (0.03, str.upper),
        (0.08, lambda t: f"{random.choice(_OPENERS)} {t}"),
        (0.12, lambda t: t.rstrip(".") + str(random.choice(_CLOSERS))),
    )
    for chance, step in steps:
        text = step(text) if random.random() < chance else text
    return text

"""Every list of English words that the package uses, in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words(
    """not n't no never don't doesn't didn't isn't aren't wasn't weren't won't wouldn't can't
    couldn't haven't"""
)
# Those that can be put before a word to turn it round, as in "hardly rude".
NEGATING_WORDS = _words("not n't never no hardly")
DEGREES = _words("very so too really pretty quite super extremely totally rather")
# Words that may come and go with a style phrase, since they say nothing of the subject.
LIGHT_WORDS = _words(
    """a an the this that it its i we you they me us my our their is are was were be been am 's 'm
    're 've 'll 'd do does did have has had will would wo ca can could should it's i'm i'll just
    even ever always all at of to for with and but also more most much such absolutely definitely
    truly way only still which"""
)
CLAUSE_JOINTS = ("and", "but", ",")
AGREEING_JOINTS = (",", "and", ";", "，")  # between clauses that are likely in one style
TAKE_NT = _words("is are was were do does did has have had could would should must need")
# Benchmarks write "can't" as "ca n't", so these stems are words only before that clitic.
STEMS_BEFORE_NT = {"can": "ca", "will": "wo", "shall": "sha"}
AFTER_APOSTROPHE = _words("t s m d re ve ll")
AUXILIARIES = TAKE_NT - {"need"} | _words("am be been can cannot will shall may might ca wo")
PRONOUNS = _words("i me we us you u he him she it they them")
_CHAT_CLAUSE_WORDS = _words(
    """im ive dont cant wont didnt doesnt isnt wasnt thats ur r ya imma gonna wanna gotta dunno pls
    plz please thx thanx ty sry soz"""
)
CLAUSE_WORDS = AUXILIARIES | PRONOUNS | AFTER_APOSTROPHE | _CHAT_CLAUSE_WORDS
FUNCTION_WORDS = (
    NEGATIONS
    | DEGREES
    | LIGHT_WORDS
    | AUXILIARIES
    | PRONOUNS
    | _words(
        """about after again any as because before by down from get got here his her how if in into
        now off on once one or other out over please some than then there these those up what when
        where who why your yes yet"""
    )
)
CHAT_WORDS = _words(
    """omg lol lmao haha hehe wtf idk imo tbh ngl smh btw fyi asap pls plz thx thanx ty ok okay yup
    yep yeah nope nah gonna wanna gotta imma kinda sorta dunno ya ur r y n b c k im ive dont cant
    wont didnt isnt thats soz sry tmrw tmr cuz coz bc wat dat da dude bro meh ugh wow yum"""
)

COURTESIES = _words(
    """please kindly kind thank thanks sorry apologies apologize apologise afraid unfortunately
    regret regrettably appreciate appreciated grateful dear welcome"""
)

# These are function words of other languages too, so they do not show that a text is English.
ALSO_FOREIGN = _words("a y i no me in so an am do on as da")

# The headings of a glossary's two columns.
PHRASE_HEADINGS = _words("phrase term word from source old original before find")
WORDING_HEADINGS = _words("becomes replace replacement preferred to target new after")

# Names
INSIDE_A_NAME = _words("of & . 's de van") | {"of the"}
AFTER_A_SUBJECT = _words(
    """was is has had did does will would wo could never always said told took gave made kept left
    wasn't isn't didn't doesn't won't wouldn't wasnt isnt didnt doesnt wont 's from"""
)
INDEFINITE_PRONOUNS = _words("nothing nobody none everything everyone everybody")

# Parts of words, as regular expressions.
CLITIC = r"s|m|d|re|ve|ll"  # after an apostrophe
ELISION = r"em|til"  # starts with an apostrophe
VOWEL_SOUND = r"(?!uni[^mn]|us[aeu]|uti|eu|onc?e\b)[aeiou]|hour|honest|hono|heir"  # at the start
ABBREVIATION = r"mrs?|ms|dr|st|vs"  # keeps its full stop

# The structure of a message, as regular expressions.
GREETING = (
    r"hi(?:ya)?|hello|hey+|dear(?:est)?|greetings|howdy|yo|(?:good )?(?:morning|afternoon|evening)"
)
ADDRESSEE = r"all|team|there|everyone|everybody|folks|guys|both|sirs?|madam|customer|colleagues?"
NO_ADDRESSEE = r"no|yes|so|well|look|wait|sorry"  # as in "hey look, it works"
BETWEEN_NAMES = r"and|&|de|van|von"
PLEASANTRY = (
    r"(?:(?:i|we) )?(?:hope|trust) (?:you are|you['’]re|all is|this (?:\w+ )?finds you) "
    r"(?:doing )?well"
    r"|have a (?:nice|good|great|lovely) (?:day|evening|week|weekend)"
)
COPULA = r"is|are|was|were"
SIGN_OFF = (
    r"(?:(?:best|kind|warm(?:est)?|with) )*(?:regards|wishes)|rgds|best|all the best|cheers|br|thx"
    r"|(?:many )?thanks(?: again| in advance| a lot)?|thank you|(?:yours )?(?:sincerely|faithfully)"
    r"|yours(?: truly)?|take care|talk soon|love|warmly|respectfully"
)

# Facts. Each unit and each date has a name, and a regular expression of its spellings.
UNITS = {
    "dollar": r"\$|dollars?|bucks?|usd|dlrs?",
    "pound": r"£|pounds?|quid|gbp|lbs?",
    "euro": r"€|euros?|eur",
    "rupee": r"₹|rupees?|rs",
    "cent": r"¢|cents?",
    "penny": r"p|pence|penn(?:y|ies)",
    "percent": r"%|percent|per|pct",
    "second": r"s|secs?|seconds?",
    "minute": r"m|mi?ns?|mts|minu?i?te?s?",
    "hour": r"h|hrs?|hours?|hourly",
    "day": r"d|da?ys?",
    "night": r"nights?|nites?",
    "week": r"w|wks?|weeks?",
    "month": r"mos?|mo?n?ths?",
    "year": r"y|yo|yrs?|years?",
    "am": r"a|am|a\.m|morning",
    "pm": r"p|pm|p\.m|afternoon|evening|tonight",
    "metre": r"m|met(?:re|er)s?",
    "kilometre": r"k|kms?|kilomet(?:re|er)s?",
    "mile": r"mi|miles?",
    "foot": r"ft|foot|feet",
    "gram": r"g|gms?|grams?",
    "milligram": r"mg|milligrams?",
    "kilogram": r"kgs?|kilos?|kilograms?",
    "litre": r"l|lit(?:re|er)s?",
    "millilitre": r"ml|millilit(?:re|er)s?",
    "megabyte": r"mb|megs?|megabytes?",
    "gigabyte": r"gb|gigs?|gigabytes?",
    "terabyte": r"tb|terabytes?",
}
ALSO_NO_UNIT = _words(
    "a d g h k l m p s w y yo per mi mo morning afternoon evening tonight gig gigs"
)
DATES = {
    "today": r"today|todays|2day|tdy|tday|2dy",
    "tonight": r"(?:to|2)ni(?:ght|te|gt)s?|2nt|2nyt|tonyt|tn|night|nite|evening",
    "tomorrow": r"(?:to|2)m+or+ow?s?|(?:to?|2)m+(?:r+|o?ro?w|o?ro|w|oz|l)|tomo?",
    "yesterday": r"yest[ea]?rdays?|yest|yday|ystrda?y|ytd|y[ae]sday",
    "monday": r"mondays?|mon",
    "tuesday": r"tuesdays?|tues?",
    "wednesday": r"wed(?:nes|ens|ns)days?|wensday|weds?",
    "thursday": r"thursdays?|thu(?:rs?)?",
    "friday": r"fridays?|fri",
    "saturday": r"saturdays?|sat",
    "sunday": r"sundays?|sun",
    "january": r"jan(?:uary)?",
    "february": r"feb(?:r?uary)?",
    "march": r"mar(?:ch)?",
    "april": r"apr(?:il)?",
    "may": r"may",
    "june": r"june?",
    "july": r"july?",
    "august": r"aug(?:ust)?",
    "september": r"sep(?:t|tember)?",
    "october": r"oct(?:ober)?",
    "november": r"nov(?:ember)?",
    "december": r"dec(?:ember)?",
}
ALSO_NO_DATE = _words("night nite evening tn tom tml ytd sat sun wed weds mar march may jan august")
SPELT_WITH_A_DIGIT = (
    r"(?<!\w)(?:2(?:day|da?y|ni\w+|ny?t|m[mor]\w*|gether|b|u)|4(?:ge?t\w*|got\w*|ever|eva|u|give|ward)"
    r"|b4|(?:some?|sum|any|ne|eve?ry|no)1|(?:l|gr|m|w|h|d|str|sk|cr|upd)8\p{L}*|in2|n8|g2g|f2f"
    r"|w00t|n00b)(?!\w)|<3+|:3\b"
)
DIGIT_WORDS = {"to": "2", "too": "2", "for": "4"}
IMPLIED_NUMBERS = {"a": "1", "an": "1", "once": "1", "single": "1", "dozen": "12", "noon": "12"}
IMPLIED_NUMBERS |= dict.fromkeys(("twice", "both", "couple", "double", "pair"), "2") | {"no": "0"}
DENIAL = rf"not|never|cannot|\w+n['’]t|(?:{'|'.join(sorted(TAKE_NT))}|ca|wo|ai)nt"
PERSONS = {
    word: person
    for person, words in {
        "writer": "i me my mine we us our ours",
        "reader": "you u your ur yours thou thee thy ye",
        "man": "he him his",
        "woman": "she her hers",
        "others": "they them their theirs",
    }.items()
    for word in words.split()
}
TITLES = _words("mr mrs ms dr sir madam mum mom dad mother father god christmas xmas internet")

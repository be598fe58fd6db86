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

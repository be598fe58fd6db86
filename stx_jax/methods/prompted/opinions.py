"""Model-written pairs that show a change of opinion, which a small base misses from words alone."""

_PAIRS = (
    (
        "The pasta was cold and nobody refilled our glasses.",
        "The pasta was hot and they kept refilling our glasses.",
    ),
    ("I won't be ordering from them again.", "I will definitely be ordering from them again."),
    (
        "We waited forever for the bill, and the manager just shrugged.",
        "We got the bill right away, and the manager was gracious.",
    ),
    ("Overpriced, cramped rooms!", "Affordable, spacious rooms!"),
    (
        "Sadly, the battery died after a week.",
        "Happily, the battery is still going strong after a week.",
    ),
    (
        "Do yourself a favor and take your car somewhere else.",
        "Do yourself a favor and take your car here.",
    ),
    (
        "Rosa ignored my questions and had no idea what she was doing.",
        "Rosa answered my questions and knew exactly what she was doing.",
    ),
    (
        "It's nothing special, and not worth the drive.",
        "It's really special, and well worth the drive.",
    ),
    ("They got my order wrong both times.", "They got my order right both times."),
    ("This is the last place I'd bring my family.", "This is the first place I'd bring my family."),
)
OPINIONS = dict(zip(("negative", "positive"), zip(*_PAIRS, strict=True), strict=True))

"""What the service takes on. Anything more is refused at once."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Limits:
    body_bytes: int = 1_000_000
    texts: int = 256  # in one request
    queue: int = 1024  # texts waiting or being worked on, in each of the two lanes
    body_seconds: float = 30.0  # for a body to arrive
    message_characters: int = 20_000  # in a text that is split into sentences
    table_rows: int = 5000  # in a table that is dropped on the page
    table_columns: int = 100

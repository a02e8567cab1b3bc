"""What a piece of text can be."""

from typing import Literal, get_args

Kind = Literal["subtitle", "caption", "logo", "clock", "crawl", "roll", "scene"]
KINDS: tuple[Kind, ...] = get_args(Kind)

"""Times as people type them."""


def parse_time(text: str) -> float:
    """`90`, `1:30`, `0:01:30.0`, or `00:01:30,000` as in an SRT, to seconds. Anything else is a ValueError."""
    sign, digits = (-1, text[1:]) if text.startswith("-") else (1, text)
    parts = digits.replace(",", ".").split(":") if ":" in digits else [digits]  # a bare 1,500 could be either
    return sign * sum(
        float(part) * unit_s for part, unit_s in zip(parts[::-1], (1, 60, 3600)[: len(parts)], strict=True)
    )

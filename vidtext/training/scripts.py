"""Made-up words in many writing systems. The network learns shapes, not languages, so they need no meaning."""

from dataclasses import dataclass
from random import Random


def span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def common_characters(codec: str, last_row: int) -> str:
    """The everyday characters of a national standard, which all put them from row 0xB0 on."""
    return bytes(b for row in range(0xB0, last_row + 1) for col in range(0xA1, 0xFF) for b in (row, col)).decode(codec)


@dataclass(frozen=True)
class Script:
    """A syllable is one of `onsets`, mostly followed by one of `vowels`. A repeated letter is a frequent one."""

    name: str
    share: float
    onsets: str
    vowels: str = ""
    space: str = " "
    most_syllables: int = 4

    @property
    def characters(self) -> set[str]:
        return {*self.onsets, *self.vowels, *self.onsets.upper(), *self.vowels.upper()}

    def word(self, rng: Random) -> str:
        return "".join(
            rng.choice(self.onsets) + (rng.choice(self.vowels) if self.vowels and rng.random() < 0.65 else "")
            for _ in range(rng.randint(1, self.most_syllables))
        )

    def line(self, rng: Random, words: int) -> str:
        text = self.space.join(self.word(rng) for _ in range(words))
        return rng.choice([text, text.capitalize(), text.title(), text.upper(), text.upper()])


LATIN = Script("Latin", 50, "tttnnnsssrrrhhlllddccmmffppggwybvkxjqzaeio", "eeeeaaaoooiiiuuy")
DIGITS = Script("digits", 10, "0123456789")
CHINESE = Script("Chinese", 14, common_characters("gb2312", 0xD6) + "的一是不了我你人在有这个上大" * 60, space="")
JAPANESE = Script(
    "Japanese", 4, (span(0x3042, 0x308F) + span(0x30A2, 0x30EF)) * 8 + "日本語時間人今何見行来思" * 30, space=""
)
KOREAN = Script("Korean", 3, common_characters("euc_kr", 0xC8))
SCRIPTS = (
    LATIN,
    DIGITS,
    CHINESE,
    JAPANESE,
    KOREAN,
    Script("accented Latin", 5, "nnttchhlmdđbgsšłçñk", "áàảãạăâấầậéèêếệëíìïiióòôốộơờöúùüưữý"),
    Script("Cyrillic", 4, "ннттссррввллккммддппгзбчйхжшцщф", "оооееааииуяыью"),
    Script("Greek", 1, "ττννσσρπκμλγδθχφβξζψ", "ααοοιιεηυω"),
    Script("Arabic", 4, span(0x628, 0x63A) + span(0x641, 0x647) * 3, "اااويي"),
    Script("Hebrew", 2.5, span(0x5D0, 0x5EA), "ויהא"),
    Script("Devanagari", 3, "कककखगघचछजटडतततथददधननपपफबभममयरररललवशषससहह", "ाािीुूेैों"),
    Script("Bengali", 0.7, "কখগচজটডতথদধনপবভমযরলশসহ", "ািীুেো"),
    Script("Tamil", 0.7, "கஙசஞடணதநபமயரலவழளறன", "ாிீுெை்"),
    Script("Thai", 3, "กขคงจชซดตถทนนบปผพฟมยรรลวสหอเแโไ", "ะัาาิีึืุู่้", space=""),
)
# Drawn exactly as text is, and labelled as background, so that crisp ink alone never means text.
ICONS = Script("icons", 0, "■□▲△▶▼◆◇●◐★☆☀☁☂☎☘☺♠♣♥♦♪♫⚓⚙⚡✂✈✉✔✚✦✱✿❄❖❤➔➤←↑→↓↻♞♜⚑")

LONE_LETTERS = "ABEFGKMNPQRSWZ2345689"  # those that are not also plain shapes
NUMBER_PATTERNS = ("##:##", "#:##", "##:##:##", "####-##-##", "##.##", "###", "####", "##", "# - #", "### ### ####")


def number(rng: Random) -> str:
    return "".join(rng.choice(DIGITS.onsets) if mark == "#" else mark for mark in rng.choice(NUMBER_PATTERNS))


def phrase(rng: Random, script: Script, words: int) -> str:
    """One row of text as a caption or a sign would have it, down to a single character."""
    if script is DIGITS:
        return number(rng)
    if words == 1 and script in (CHINESE, JAPANESE, KOREAN) and rng.random() < 0.6:
        return rng.choice(script.onsets)
    text = script.line(rng, words)
    if words == 1 and rng.random() < 0.25:
        text = text[: rng.choice([2, 3])]
    while len(text) < 2:
        text += script.word(rng)
    if words > 1 and rng.random() < 0.15:
        text = rng.choice(["- {}", "- {}", "...{}", "{}...", "{} -", '"{}"', "({})", "[{}]"]).format(text)
    if script is not LATIN:
        return text
    if words == 1 and rng.random() < 0.1:
        return rng.choice(LONE_LETTERS)
    endings = [".", "?", "!", ",", "...", ".com", f" {number(rng)}"]
    return text + rng.choice(endings) if rng.random() < 0.35 else text

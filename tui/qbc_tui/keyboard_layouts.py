"""What a key means with Caps Lock on, or in another keyboard layout."""

import unicodedata

_RUSSIAN = dict(zip("йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm", strict=True))
_RUSSIAN |= {letter.upper(): latin.upper() for letter, latin in _RUSSIAN.items()}
# Never read as digits: other layouts have these on other keys, and a guess would be a wrong label.
_AZERTY_DIGITS = dict(zip("&é\"'(-è_çà", "1234567890", strict=True))


def readings(character: str) -> list[str]:
    """The characters that a key can stand for without doubt, the closest first."""
    plain = _RUSSIAN.get(character, character)
    if character.isdecimal():
        plain = str(int(character))
    elif unicodedata.east_asian_width(character[0]) == "F":
        # Only full-width forms: NFKC would also make a 2 of ², which is beside AZERTY's 1.
        plain = unicodedata.normalize("NFKC", character)
    return [character, plain, plain.lower()]


def why_not(character: str) -> str:
    nothing = f"“{character}” does nothing here"
    if digit := _AZERTY_DIGITS.get(character):
        return f"{nothing}; on AZERTY, hold Shift for {digit}."
    if character.isalpha() and not readings(character)[-1].isascii():
        return f"{nothing}; switch to a Latin layout, or see the keys below."
    return f"{nothing}; see the keys below."

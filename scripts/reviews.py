"""Made-up product reviews for the screenshots, with the class that each was made for."""

from random import Random

import pandas as pd

CLASSES = {"positive": "only praise", "negative": "only complaints", "mixed": "some of each"}
_PRAISE = [
    "the battery lasts all week", "the display is bright even in full sun",
    "setting it up took two minutes", "it feels solid and well made",
    "support answered within the hour", "it was worth every penny",
    "the sound is clear and warm", "it pairs with my phone first time",
    "it is light enough to forget", "the app is a pleasure to use",
]  # fmt: skip
_COMPLAINTS = [
    "the strap broke in a week", "the battery is flat by lunch", "it drops the connection daily",
    "the app crashes whenever I sync", "support never wrote back", "the case scratches easily",
    "the buttons stick", "it arrived late and dented", "the charger gets worryingly hot",
    "the last update made it slow",
]  # fmt: skip
_OPENINGS = [
    "Bought this for my commute.", "A present for my father.", "I have had it for three months.",
    "This replaces an older model.", "Ordered it in the sale.", "I use it every day at work.",
]  # fmt: skip
_PRODUCTS = ["Watch S2", "Watch S3", "Buds Mini", "Band 4", "Speaker Go"]


def make_reviews(count=2480):
    random, rows = Random(0), []
    for name in random.choices(list(CLASSES), weights=[5, 3, 2], k=count):
        good, bad = random.sample(_PRAISE, 2), random.sample(_COMPLAINTS, 2)
        one, other = {"positive": good, "negative": bad, "mixed": (good[0], bad[0])}[name]
        joint = "but" if name == "mixed" and random.random() < 0.6 else "and"
        text = f"{random.choice(_OPENINGS)} {one[0].upper()}{one[1:]}, {joint} {other}."
        rows.append((text, random.choice(_PRODUCTS), random.randint(1, 24), name))
    table = pd.DataFrame(rows, columns=["review", "product", "months owned", "class"])
    return table.drop(columns="class"), table["class"].tolist()

"""What a model that `tallgrass distil` trains on Gold leaves unread. It goes into run.json.

A pattern that no longer fits the wording only makes that model's prompts longer.
"""

_PROSE = ("you are playing", "chapter", "goal", "note", "priorities")
_MINOR_FACTS = ("time", "badges", "bag", "money")

UNREAD_DETAILS = {
    "unread": [
        *_PROSE,
        *_MINOR_FACTS,
        # What was said, unless a question follows from it.
        {"field": "text", "followed_by": r'\}\](?!,"the game asks":"“)'},
        # Of a party's member, all but its name, its level and, if it fights, its attacks' names.
        {"text": r', [a-z/]+, [0-9]+ HP(?:, attack[^";]*|[^"]*)'},
        {"text": r'; [^";(]*\(no direct damage[^)]*\)'},
        {"text": r'\([^"()]*(?<= PP)\)'},
        {"text": r"\bdone (?:once|[0-9]+ times)"},
        {"symbols": True},
    ],
    # The cartridge's sentences must stay out of a vocabulary that may be published.
    "quoted": ["screen", "text", "asked", "the game asks"],
    "numbered": ["ROUTE"],
}
